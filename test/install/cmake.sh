#!/bin/sh
# Installs the library under temporary prefixes, and builds a CMake project against it.
set -eu
# shellcheck source=test/install/support.sh
. test/install/support.sh

export CC CFLAGS LDFLAGS
project=$scratch/project

# configure CMAKE_ARGUMENT...: its output goes to $scratch/log.
configure() {
    rm -f "$project/CMakeCache.txt"
    cmake -S test/install -B "$project" "$@" >"$scratch/log" 2>&1
}

# works TARGET NEEDED_LIBRARY: it must run without the loader's help.
works() {
    cmake --build "$project" --target "$1" >"$scratch/log" 2>&1 || fail "$(cat "$scratch/log")"
    same "what $1 needs" "$(needed_patterns "$project/$1")" "$2"
    same "$1" "$("$project/$1")" "$version allowed hello"
}

package_works() {
    configure "$@" || fail "$(cat "$scratch/log")"
    works package_shared "$soname"
    works package_static ''
}

find_package_gives_both_libraries() {
    run_make install PREFIX="$prefix"
    package_works -DCMAKE_PREFIX_PATH="$prefix" -DWANTED_VERSION="${version%%.*}"
}

pkg_check_modules_gives_both_libraries() {
    configure -DCMAKE_PREFIX_PATH="$prefix" -DWITH_MODULES=1 || fail "$(cat "$scratch/log")"
    works module_shared "$soname"
    works module_static ''
}

a_later_version_is_refused() {
    if configure -DCMAKE_PREFIX_PATH="$prefix" -DWANTED_VERSION=99; then fail 'it was accepted'; fi
    contains cmake "$(cat "$scratch/log")" "version: $version"
}

a_missing_dependency_is_named() {
    if PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$scratch configure -DCMAKE_PREFIX_PATH="$prefix"; then
        fail 'it was accepted'
    fi
    contains cmake "$(cat "$scratch/log")" 'pkg-config cannot find'
}

the_package_moves_with_its_tree() {
    run_make install DESTDIR="$scratch/stage" PREFIX=/opt/patterns LIBDIR=/opt/patterns/lib/deep \
        INCLUDEDIR=/opt/patterns/headers
    mv "$scratch/stage/opt/patterns" "$scratch/moved"
    package_works -DCMAKE_PREFIX_PATH="$scratch/moved"
}

start_redis
run_tests find_package_gives_both_libraries pkg_check_modules_gives_both_libraries \
    a_later_version_is_refused a_missing_dependency_is_named the_package_moves_with_its_tree
