#!/bin/sh
# The manual is whole: manual.sh SHARED_LIBRARY MAN_DIRECTORY
set -eu
# shellcheck source=test/shell.sh
. test/shell.sh

functions=$(nm -D --defined-only "$1" | awk '$3 ~ /^pat_/ { print $3 }')
man=$2

every_function_is_in_the_docs() {
    missing=
    for name in $functions; do
        grep -qE "\`(pat_)?${name#pat_}[\`(]" docs/*.md || missing="$missing $name"
    done
    same 'not in docs/' "$missing" ''
}

every_function_has_a_man_page() {
    for name in $functions; do
        grep -q "[ *]$name(" "$man/$(sed 's/^\.so //' "$man/man3/$name.3")" ||
            fail "the man page of $name does not declare it"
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

run_tests every_function_is_in_the_docs every_function_has_a_man_page every_link_leads_to_a_file \
    every_page_is_in_the_readme
