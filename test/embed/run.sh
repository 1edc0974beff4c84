#!/bin/sh
# Tests the script builder in lib/embed, with each of mawk and gawk that is installed, or else awk.
set -eu
# shellcheck source=test/shell.sh
. test/shell.sh

export LUA_ROOT="$scratch/lib"
script=$LUA_ROOT/main.lua
cli=$(command -v redis-cli || command -v valkey-cli)
mkdir -p "$LUA_ROOT/includes" "$scratch/bin"

# write_script LINE...: the lines follow the shebang, so the first is line 2.
write_script() {
    printf '%s\n' '#!lua' "$@" >"$script"
}

# write_fragment NAME LINE...
write_fragment() {
    name=$1
    shift
    printf '%s\n' "$@" >"$LUA_ROOT/includes/$name.lua"
}

# build_fails FILE:LINE PART_OF_MESSAGE
build_fails() {
    if sh lib/embed/embed.sh header "$script" >/dev/null 2>"$scratch/errors"; then
        fail "this was built, but should fail with '$2': $(cat "$script")"
    fi
    contains 'the position' "$(cat "$scratch/errors")" "$LUA_ROOT/$1: "
    contains "the error at $1" "$(cat "$scratch/errors")" "$2"
}

# refused LINE_NUMBER PART_OF_MESSAGE LINE...
refused() {
    number=$1 part=$2
    shift 2
    write_script "$@"
    build_fails "main.lua:$number" "$part"
}

# compile POINTERS: builds the header, and a program that describes those scripts of it.
compile() {
    sh lib/embed/embed.sh header "$script" >"$scratch/main.lua.h"
    # shellcheck disable=SC2086 # CC may hold arguments.
    ${CC:-cc} -std=c11 -D_GNU_SOURCE -Wall -Wextra -Wpedantic -Werror -Iinclude -Ilib -I"$scratch" \
        -DSCRIPTS="$1" -o "$scratch/describe" test/embed/describe.c
}

# describe WHAT [INDEX]: see describe.c.
describe() {
    "$scratch/describe" "$1" "${2:-0}"
}

# Prints the lines of the source after its shebang, joined by |.
body() {
    describe source | sed 1d | paste -s -d '|' -
}

redis() {
    "$cli" -s "$scratch/redis.sock" "$@"
}

# result [INDEX]: what the server replies, after checking that it gives the source the same SHA-1.
result() {
    sha=$(describe source "${1:-0}" | redis -x script load)
    same 'the SHA-1' "$sha" "$(describe sha "${1:-0}")"
    redis evalsha "$sha" 0 | paste -s -d ' ' -
}

bad_directives_fail() {
    refused 3 'unknown directive --#repeatible' '-- A comment.' '--#repeatible'
    refused 2 'unknown directive' '    --#Batch'
    refused 2 'unknown directive' '--# batch'
    refused 2 'begins with --#' '-- #repeatable'
    refused 2 'begins with --#' '-#batch'
    refused 2 'begins with --#' '---#batch'
    refused 2 'begins with --#' '#include includes/a.lua'
    refused 2 'a line of its own' 'return 1 --#repeatable'
    refused 2 'takes no operand' '--#batch yes'
    refused 2 'needs an operand' '--#include'
    refused 2 'cannot read includes/absent.lua' '--#include includes/absent.lua'
    refused 2 'needs --#batch' '--#lone' 'return 1'
    write_fragment a '-- A fragment.' '--#define x'
    write_script '--#include includes/a.lua'
    build_fails includes/a.lua:2 'unknown directive --#define'
}

a_bad_shebang_fails() {
    for shebang in '#!lua flags=no-write' '#!lua no-writes' 'return 1'; do
        echo "$shebang" >"$script"
        build_fails main.lua:1 'begins with #!lua'
    done
}

bad_conditions_fail() {
    refused 3 'slow is neither an option' '--#option fast' '--#if slow' '--#end'
    refused 3 'a condition is' '--#option fast' '--#if fast and' '--#end'
    refused 3 'a condition is' '--#option fast' '--#if fast fast' '--#end'
    refused 2 '--#else has no --#if' '--#else'
    refused 4 'has no --#end' '--#option fast' '--#if fast' 'return 1'
    refused 5 'follows --#else' '--#option fast' '--#if fast' '--#else' '--#else' '--#end'
    refused 3 'declared twice' '--#option fast' '--#option fast'
    refused 3 'small is already' '--#option size small large' '--#option key small wide'
    refused 2 'lone is already' '--#option lone'
    refused 3 'one of its values' '--#option size small large' '--#set size huge'
    write_fragment a '--#option fast' '--#set fast true'
    write_script '--#include includes/a.lua'
    build_fails includes/a.lua:2 'only a script'
}

lua_that_the_builder_cannot_read_fails() {
    refused 2 'long strings' 'return [[text]]'
    refused 2 'block comments' '--[[ text ]]'
    refused 2 'not closed' "return 'text"
}

# bad_fragment LINE_NUMBER PART_OF_MESSAGE LINE...
bad_fragment() {
    number=$1 part=$2
    shift 2
    write_fragment a "$@"
    for directive in include inline; do
        write_script 'local given = 1' "--#$directive includes/a.lua" 'return given'
        build_fails "includes/a.lua:$number" "$part"
    done
}

a_fragment_that_leaks_a_local_fails() {
    bad_fragment 1 'secret would leak' 'local secret = 1'
    bad_fragment 2 'secret would leak' '--#defines shared' 'local shared, secret = 1, 2'
    bad_fragment 1 'helper would leak' 'local function helper()' 'end'
    bad_fragment 1 'later would leak' 'local later'
    bad_fragment 1 'secret would leak' 'do end local secret = 1'
}

a_fragment_that_returns_from_its_includer_fails() {
    bad_fragment 1 'must not return' 'return 1'
    bad_fragment 2 'must not return' 'if KEYS[1] then' 'return 1' 'end'
    bad_fragment 1 'must not return' 'for _ = 1, 2 do if KEYS[1] then return end end'
    bad_fragment 1 'in another file' 'if KEYS[1] then'

    write_fragment a 'return 1'
    write_script 'local function f()' '--#inline includes/a.lua' 'end' 'return f()'
    build_fails includes/a.lua:1 'must not return'
}

an_undeclared_name_fails() {
    refused 3 'cuont is not declared' 'local count = 1' 'return cuont'
    refused 2 'cuont is not declared' "return 'a' .. cuont"
    bad_fragment 1 'given is not declared' 'redis.call(given)'
    bad_fragment 1 'not used' '--#needs given'
    bad_fragment 1 'not defined' '--#defines absent'

    write_fragment a '--#defines inner' 'local inner = KEYS[1]'
    write_fragment b '--#include includes/a.lua' 'redis.call(inner)'
    refused 3 'inner is not declared' '--#include includes/b.lua' 'return inner'
}

a_name_that_a_variant_lacks_fails() {
    write_fragment a '--#needs given' 'redis.call(given)'
    write_script '--#include includes/a.lua'
    build_fails includes/a.lua:2 'given is not declared before this line'
    write_script '--#include includes/a.lua' 'local given = KEYS[1]'
    build_fails includes/a.lua:2 'given is not declared before this line'
    refused 6 'main.lua fast' '--#option fast' '--#if not fast' 'local key = KEYS[1]' '--#end' 'return key'
}

a_constant_that_is_not_constant_fails() {
    refused 3 'TOTAL is a constant' 'local TOTAL = 0' 'TOTAL = TOTAL + 1' 'return TOTAL'
    refused 3 'SIZE is a constant' 'local SIZE = 1' 'return {SIZE = 2}'
    refused 4 'SIZE is a constant' 'local SIZE = 1' 'do' 'local SIZE, other = 2, 3' 'end'
    refused 3 'SIZE is a constant' 'local SIZE = 1' 'local function f(SIZE)' 'end'
}

fragments_are_included_once_and_inlined_each_time() {
    write_fragment a '--#defines count' 'local count = {0}' 'do' 'local private = 1' \
        'count[1] = private' 'end'
    write_fragment b '--#include includes/a.lua' '--#defines read' 'local function read()' \
        'return count[1]' 'end'
    write_fragment c '--#needs count' 'count[1] = count[1] * 2'
    write_script '--#include includes/a.lua' '--#inline includes/c.lua' \
        '--#include includes/b.lua' '--#inline includes/c.lua' 'return read()'
    compile '&main_lua'
    same 'the result' "$(result)" 4
}

each_line_knows_where_it_was_written() {
    write_fragment a '-- A comment.' '--#defines one, unused' '' 'local one = #KEYS + 1' \
        'local function unused()' 'end'
    write_script '-- A header.' '--#include includes/a.lua' '' 'return one -- A comment.'
    compile '&main_lua'
    same 'the source' "$(body)" 'local one = #KEYS + 1|return one'
    same 'the origins' "$(describe origins)" 'main.lua:1 includes/a.lua:4 main.lua:5'
}

directives_set_the_scripts_properties() {
    write_script 'return 1'
    compile '&main_lua'
    same 'a plain script' "$(describe properties)" writes
    write_script '--#fold' '--#repeatable' '--#temporary' 'return {1}'
    compile '&main_lua'
    same 'a script with directives' "$(describe properties)" 'writes repeatable temporary batch fold'
    printf '%s\n' '#!lua flags=no-writes,allow-oom' '--#batch' 'return {1}' >"$script"
    compile '&main_lua'
    same 'a read' "$(describe properties)" 'repeatable batch'
}

variants_are_indexed_by_their_options() {
    write_fragment a '--#option fixed' '--#defines suffix' '--#if fixed' "local suffix = '!'" '--#end'
    write_script '--#option size small medium large' '--#option fast' '--#include includes/a.lua' \
        '--#set fixed true' '--#skip large and fast' \
        '--#if small and not fast or large' "return 'a' .. suffix" \
        '--#elseif medium' '--#if fast' '--#repeatable' "return 'b'" '--#else' "return 'c'" '--#end' \
        '--#else' "return 'd'" '--#end'
    compile '&main_lua[0][0], &main_lua[0][1], &main_lua[1][0], &main_lua[1][1], &main_lua[2][0], &main_lua[2][1]'
    same 'the results' "$(result 0) $(result 1) $(result 2) $(result 3) $(result 4)" 'a! d c b a!'
    same 'the variant that is skipped' "$(describe source 5)" ''
    same 'a directive under a condition' "$(describe properties 2), $(describe properties 3)" \
        'writes, writes repeatable'

    mkdir -p "$scratch/expanded"
    sh lib/embed/embed.sh expand "$script" "$scratch/expanded"
    same 'the expanded files' "$(cd "$scratch/expanded" && printf '%s\n' * | LC_ALL=C sort | paste -s -d ' ' -)" \
        'main.medium.fast.lua main.medium.lua main.small.fast.lua main.small.lua'
    contains 'an expanded file' "$(cat "$scratch/expanded/main.medium.lua")" "return 'c' -- main.lua:14"
}

a_batch_script_may_have_a_lone_variant() {
    write_script '--#batch' '--#lone' '--#if lone' 'return 1' '--#else' 'return {2, 3}' '--#end'
    compile '&main_lua, main_lua.lone'
    same 'the results' "$(result 0), $(result 1)" '2 3, 1'
    same 'the properties' "$(describe properties 0), $(describe properties 1)" 'writes batch, writes'
}

constants_are_written_where_they_are_used() {
    write_script "local SIZE, NAME = 17, 'a, b'" 'local NEXT, LEAST = SIZE + 1, -2' \
        'local record = {}' 'record.SIZE = 3' \
        "return {NEXT * 2, 1 -LEAST, LEAST ^ 2, record.SIZE, 'SIZE', NAME:upper(), SIZE..NAME, #NAME}"
    compile '&main_lua'
    same 'the result' "$(result)" '36 3 4 3 SIZE A, B 17a, b 4'
    same 'the locals that are left' "$(describe source | grep local)" 'local record = {}'
}

only_what_is_unused_and_has_no_effect_is_dropped() {
    write_script 'local cursor = ARGV[1]' 'local unused = cursor' 'local kept, dropped = 5, {1, 2}' \
        'local function leaf()' 'return 1' 'end' \
        'local function unused_too(n)' 'if n then return unused_too(leaf()) end' 'end' \
        "local effect = redis.call('PING')" 'return kept'
    compile '&main_lua'
    same 'the source' "$(body)" "local kept = 5|local effect = redis.call('PING')|return kept"
}

a_statement_of_several_lines_stays_whole() {
    write_script 'local A = 1 +' '2' 'local B = 3' '* 4' 'local c = 1 ==' '2' 'local d = 1' '< 2' \
        'local e = not' 'false' 'local f, g = 1,' '2' 'local h = {' '1}' 'local i = string' '.rep' \
        'local j = KEYS' '[1]' 'return {A, B}'
    compile '&main_lua'
    same 'the result' "$(result)" '3 12'
}

strings_arrive_unchanged() {
    cat >"$script" <<'LUA'
#!lua
return {'-- end', "it's \"quoted\"", '??/ %s $HOME `id` &', 'back\\slash', '\'', 'é', #'\n\0'} -- 'gone'
LUA
    compile '&main_lua'
    # shellcheck disable=SC2016 # The text is literal.
    same 'the result' "$(result)" '-- end it'\''s "quoted" ??/ %s $HOME `id` & back\slash '\'' é 2'
}

run_all() {
    run_tests bad_directives_fail a_bad_shebang_fails bad_conditions_fail \
        lua_that_the_builder_cannot_read_fails a_fragment_that_leaks_a_local_fails \
        a_fragment_that_returns_from_its_includer_fails an_undeclared_name_fails \
        a_name_that_a_variant_lacks_fails a_constant_that_is_not_constant_fails \
        fragments_are_included_once_and_inlined_each_time each_line_knows_where_it_was_written \
        directives_set_the_scripts_properties variants_are_indexed_by_their_options \
        a_batch_script_may_have_a_lone_variant constants_are_written_where_they_are_used \
        only_what_is_unused_and_has_no_effect_is_dropped a_statement_of_several_lines_stays_whole \
        strings_arrive_unchanged
}

# Prints a checksum of the headers of all the library's scripts.
library_checksum() {
    grep -rl '^#!lua' lib | sort | while read -r file; do
        LUA_ROOT=lib sh lib/embed/embed.sh header "$file"
    done | cksum
}

start_redis
awks=$(command -v mawk || :; command -v gawk || :)
awks=${awks:-$(command -v awk)}
PATH=$scratch/bin:$PATH
first_checksum=
for program in $awks; do
    echo "== $program"
    ln -sf "$program" "$scratch/bin/awk"
    run_all
    checksum=$(library_checksum)
    same "the library's headers" "$checksum" "${first_checksum:=$checksum}"
done
