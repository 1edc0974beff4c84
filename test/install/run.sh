#!/bin/sh
# Installs the library under temporary prefixes, and uses it from outside the tree.
set -eu
# shellcheck source=test/install/support.sh
. test/install/support.sh

strict='-Wall -Wextra -Wpedantic -Werror'

pkg() {
    PKG_CONFIG_PATH="$prefix/lib/pkgconfig:${PKG_CONFIG_PATH:-}" $PKG_CONFIG "$@"
}

# compile SOURCE COMPILER PKG_CONFIG_ARGUMENT...: makes $scratch/program.
compile() {
    source=$1 compiler=$2
    shift 2
    flags=$(pkg --cflags --libs "$@")
    # The shell must read pkg-config's escapes, as it does in a makefile.
    (cd "$scratch" && eval "$compiler $CFLAGS -o program $source $flags $LDFLAGS")
}

run_program() {
    LD_LIBRARY_PATH="$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$scratch/program"
}

consumer_works() {
    same output "$(run_program)" "$version allowed hello"
}

files_under() {
    (cd "$1" && find . ! -type d | LC_ALL=C sort)
}

installs_without_the_tests_dependencies() {
    cat >"$scratch/pkg-config" <<EOS
#!/bin/sh
case " \$* " in *" check "* | *microhttpd* | *sqlite*) touch "$scratch/asked"; exit 1 ;; esac
exec $PKG_CONFIG "\$@"
EOS
    run_make install PREFIX="$prefix" PKG_CONFIG="sh $scratch/pkg-config"
    [ ! -e "$scratch/asked" ] || fail "install asked for Check, libmicrohttpd or SQLite"
    same version "$(pkg --modversion patterns)" "$version"
}

the_tool_runs_from_the_prefix() {
    same version "$("$prefix/bin/patterns-cli" --version)" "patterns-cli $version"
    contains health "$("$prefix/bin/patterns-cli" health --uses limits)" single
}

links_from_c99() {
    # uv.h needs POSIX, and hiredis 1.x's headers are not pedantic.
    compile consumer.c "$CC -std=c99 -D_POSIX_C_SOURCE=200809L -Wall -Wextra -Werror" patterns
    same 'needed library' "$(needed_patterns "$scratch/program")" "$soname"
    consumer_works
}

links_from_cxx() {
    compile consumer.cc "$CXX -std=c++11 -Wall -Wextra -Werror" patterns
    consumer_works
}

links_the_archive() {
    compile consumer.c "$CC" patterns-static
    same 'needed library' "$(needed_patterns "$scratch/program")" ''
    consumer_works
}

links_with_no_shared_library() {
    # The libhiredis.a that the linker would find may belong to another hiredis.
    hiredis=$(pkg --variable=libdir hiredis)/libhiredis
    if [ -e "$hiredis.so" ] && [ ! -e "$hiredis.a" ]; then
        echo "skipped: there is no $hiredis.a"
        return
    fi
    echo 'int main(void) { return 0; }' >"$scratch/empty.c"
    if ! compile empty.c "$CC -static" --static hiredis libssl 2>/dev/null ||
        [ "${CFLAGS#*-fsanitize}" != "$CFLAGS" ]; then
        echo "skipped: this system and these flags link no static programs"
        return
    fi
    # glibc warns about name lookups in every static program.
    compile consumer.c "$CC -static" --static patterns-static 2>"$scratch/log" ||
        fail "$(cat "$scratch/log")"
    contains 'dynamic section' "$(LC_ALL=C readelf -d "$scratch/program")" 'no dynamic section'
    consumer_works
}

readme_program_runs() {
    awk '/^```/ && inside { exit } inside; /^```c$/ { inside = 1 }' README.md >"$scratch/readme.c"
    compile readme.c "$CC -std=c99 $strict" patterns
    contains output "$(run_program)" allowed
}

short_names_can_be_turned_off() {
    # <mysql.h> declares this function.
    cat >"$scratch/clash.c" <<'EOS'
unsigned list_length(void *list);
#include <patterns.h>
unsigned list_length(void *list) { return list ? 1 : 0; }
int main(void) {
    pat_discard(pat_list_length(NULL, NULL));
    return (int)list_length(NULL);
}
EOS
    if compile clash.c "$CC" patterns 2>"$scratch/log"; then fail 'list_length is not a short name'; fi
    contains 'the clash' "$(cat "$scratch/log")" list_length
    compile clash.c "$CC -std=c99 $strict -DPAT_NO_SHORT_NAMES" patterns
    run_program
}

each_header_stands_alone() {
    mkdir "$scratch/alone"
    for header in $(files_under "$prefix/include"); do
        printf '#include <%s>\n#include <%s>\n' "$header" "$header" \
            >"$scratch/alone/$(basename "$header" .h).c"
    done
    for compiler in "$CC -std=c99" "$CC -std=c11" "$CXX -x c++ -std=c++11"; do
        # shellcheck disable=SC2086
        $compiler $strict -fsyntax-only -I"$prefix/include" "$scratch"/alone/*.c
    done
}

exports_what_the_headers_declare() {
    exported=$(nm -D --defined-only "$prefix/lib/$soname" | awk '{ print $3 }' | sort)
    contains exports "$exported" pat_run
    echo '#include <patterns.h>' | $CC -E -P -I"$prefix/include" - |
        grep -v -e '^typedef' -e '^ ' -e '^static' | grep -o 'pat_[a-z0-9_]*(' | tr -d '(' |
        sort -u >"$scratch/declared"
    echo "$exported" | diff "$scratch/declared" - || fail 'declared (<) and exported (>) differ'
}

archive_defines_only_its_own_names() {
    # Names that begin with two underscores are the compiler's.
    same 'foreign names' "$(nm -g --defined-only "$prefix/lib/libpatterns.a" |
        awk 'NF == 3 && $3 !~ /^(pat_|__)/ { print $3 }')" ''
}

stages_for_a_package() {
    stage=$scratch/stage final=$scratch/usr
    set -- DESTDIR="$stage" PREFIX="$final" LIBDIR="$final/lib64" BINDIR="$final/sbin"
    (umask 077 && run_make install "$@")
    [ ! -e "$final" ] || fail 'install wrote outside DESTDIR'
    same libraries "$(files_under "$stage$final/lib64" | xargs)" "./libpatterns.a ./libpatterns.so \
./$soname ./libpatterns.so.$version ./pkgconfig/patterns-static.pc ./pkgconfig/patterns.pc"
    [ -e "$stage$final/share/man/man1/patterns-cli.1" ] || fail 'patterns-cli has no man page'
    same programs "$(files_under "$stage$final/sbin")" ./patterns-cli
    same headers "$(files_under "$stage$final/include")" "$(files_under include)"
    same 'private files' "$(find "$stage" ! -perm -044)" ''
    same libdir "$(pkg --variable=libdir "$stage$final/lib64/pkgconfig/patterns.pc")" "$final/lib64"
    run_make uninstall "$@"
    same 'left behind' "$(files_under "$stage")" ''
}

uninstall_removes_only_its_own() {
    touch "$prefix/lib/libother.so"
    run_make uninstall PREFIX="$prefix"
    same 'left behind' "$(files_under "$prefix")" ./lib/libother.so
    [ ! -e "$prefix/include/patterns" ] || fail 'include/patterns was left behind'
}

cp test/install/consumer.c "$scratch/consumer.c"
cp test/install/consumer.c "$scratch/consumer.cc"
start_redis
run_tests installs_without_the_tests_dependencies links_from_c99 links_from_cxx links_the_archive \
    links_with_no_shared_library readme_program_runs short_names_can_be_turned_off each_header_stands_alone \
    exports_what_the_headers_declare archive_defines_only_its_own_names stages_for_a_package \
    the_tool_runs_from_the_prefix uninstall_removes_only_its_own
