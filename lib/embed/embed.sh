#!/bin/sh
# Builds a Lua script from its fragments. docs/scripts.md describes the directives.
#
#   embed.sh header SCRIPT             prints a C header that defines NAME_lua (see core/script.h)
#   embed.sh expand SCRIPT DIRECTORY   writes each variant there as a Lua file, for reading or linting
set -eu

here=$(dirname "$0")
exec awk -v mode="$1" -v script="$2" -v directory="${3:-}" -v root="${LUA_ROOT:-$(dirname "$here")}" \
    -f "$here/read.awk" -f "$here/names.awk" -f "$here/expand.awk" -f "$here/shrink.awk" \
    -f "$here/output.awk"
