#!/bin/sh
# Turns a Lua script into a C header that defines it as `static const pat__script NAME_lua`.
#
#   embed-lua.sh header SCRIPT    prints that header
#   embed-lua.sh expand SCRIPT    prints the script with its includes in place, for the linter
#
# A script may hold these lines:
#   --#include PATH   the fragment at PATH, under lib/, once
#   --#batch          it takes a batch, so calls may be fused (see core/script.h)
#   --#fold           the same, and arguments that are equal in all items may be sent once
#   --#repeatable     running it twice equals running it once, so it may be resent
set -eu

mode=$1
script=$2
root=$(dirname "$0")

expand() {
    awk -v root="$root" '
        function emit(path,    line, status) {
            while ((status = (getline line < path)) > 0) {
                if (line !~ /^--#include /)
                    print line
                else if (!seen[line]++)
                    emit(root "/" substr(line, 12))
            }
            if (status < 0) {
                print "cannot read " path | "cat 1>&2"
                exit 1
            }
        }
        BEGIN { emit(ARGV[1]) }' "$script"
}

sha1() {
    if command -v sha1sum >/dev/null; then
        sha1sum
    elif command -v shasum >/dev/null; then
        shasum
    else
        openssl dgst -sha1 -r
    fi | cut -c1-40
}

has() {
    if grep -q "$1" "$script"; then echo true; else echo false; fi
}

expanded=$(expand)
if [ "$mode" = expand ]; then
    printf '%s\n' "$expanded"
    exit
fi

source=$(printf '%s\n' "$expanded" | sed -e 's/^ *//' -e '/^--/d' -e '/^$/d')
name=$(basename "$script" .lua)_lua
effect=PAT_WRITES
if grep -q '^--#repeatable' "$script"; then effect=PAT_REPEATABLE; fi
if grep -q '^#!lua.*no-writes' "$script"; then effect=PAT_READS; fi

cat <<EOF
/* Generated from $script. */
#include "core/script.h"
static const unsigned char ${name}_source[] = {
$(printf '%s' "$source" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g')
};
static const pat__script $name = {
    .source = {(const char *)${name}_source, sizeof ${name}_source},
    .sha = "$(printf '%s' "$source" | sha1)",
    .effect = $effect,
    .batch = $(has '^--#\(batch\)\{0,1\}\(fold\)\{0,1\}$'),
    .fold = $(has '^--#fold'),
};
EOF
