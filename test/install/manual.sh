#!/bin/sh
# The manual is whole: manual.sh SHARED_LIBRARY MAN_DIRECTORY
set -eu
# shellcheck source=test/shell.sh
. test/shell.sh

functions=$(nm -D --defined-only "$1" | awk '$3 ~ /^pat_/ { print $3 }')
short_names=$(sed -n 's/^PAT_SHORT(\(.*\));$/\1/p' include/patterns.h)
man=$2

every_function_is_in_the_docs() {
    missing=
    for name in $functions; do
        grep -qE "\`(pat_)?${name#pat_}[\`(]" docs/*.md || missing="$missing $name"
    done
    same 'not in docs/' "$missing" ''
}

# page_of NAME: prints the page that the name leads to.
page_of() {
    cat "$man/$(sed 's/^\.so //' "$man/man3/$1.3")"
}

every_function_has_a_man_page() {
    for name in $functions; do
        page_of "$name" | grep -q "[ *]$name(" || fail "the man page of $name does not declare it"
    done
}

every_type_has_a_man_page() {
    types=$(cat include/patterns/*.h | grep -E '^(typedef|\})' | grep -oE 'pat_[a-z0-9_]+[(;]' | tr -d '(;')
    contains types "$types" pat_verdict
    for name in $types; do
        page_of "$name" | grep -q "[ *]${name}[(; ]" || fail "the man page of $name does not show it"
    done
}

every_short_name_has_a_man_page() {
    contains 'short names' "$short_names" list_length
    for name in $short_names; do
        page_of "$name" | grep -q " pat_$name(" || fail "the man page of $name does not declare it"
    done
}

every_man_page_that_is_referred_to_exists() {
    references=$(cat "$man"/man?/* | sed -n 's/^\\fB\(.*\)\\fR(\([0-9]\)),*$/man\2\/\1.\2/p' | tr -d '\134')
    contains references "$references" man1/patterns-cli.1
    for page in $references; do
        [ -e "$man/$page" ] || fail "there is no $page"
    done
}

man_shows_the_pages_without_a_warning() {
    if ! man --version 2>&1 | grep -q '^man [0-9]'; then
        echo 'skipped: man is not installed'
        return
    fi
    for entry in 'patterns-cli:queue purge NAME' 'patterns-cli:Default: 30 s' \
        'pat_verdict:} pat_verdict;' 'list_length:pat_list_length('; do
        shown=$(LC_ALL=C MANWIDTH=100 man --warnings -M "$(cd "$man" && pwd)" "${entry%%:*}" 2>"$scratch/log")
        contains "man ${entry%%:*}" "$shown" "${entry#*:}"
        same warnings "$(cat "$scratch/log")" ''
    done
}

# A name in double quotes is text, and the benchmarks' tables name groups.
the_manual_uses_no_short_name() {
    for page in docs/*.md; do
        same "short names in $page" "$(sed '/^<!-- [a-z]* -->$/,/^<!-- end -->$/d; s/"[a-z_]*"//g' "$page" |
            grep -owF "$short_names" | xargs)" ''
    done
}

every_link_leads_to_a_file() {
    for page in README.md docs/*.md; do
        grep -o '](\([^)#:]*\)[)#]' "$page" | sed 's/^](//; s/.$//' | while read -r target; do
            [ -e "$(dirname "$page")/$target" ] || fail "$page links to $target"
        done
    done
}

every_page_is_in_the_readme() {
    for page in docs/*.md; do
        grep -qF "($page)" README.md || fail "the README does not list $page"
    done
}

run_tests every_function_is_in_the_docs every_function_has_a_man_page every_type_has_a_man_page \
    every_short_name_has_a_man_page every_man_page_that_is_referred_to_exists \
    man_shows_the_pages_without_a_warning the_manual_uses_no_short_name every_link_leads_to_a_file \
    every_page_is_in_the_readme
