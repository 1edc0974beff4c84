#!/bin/sh
# Writes the man pages: make.sh DIRECTORY VERSION
set -eu

out=$1 version=$2
here=$(dirname "$0")

from_header() {
    awk -v version="$version" -f "$here/roff.awk" -f "$here/header.awk" "$@"
}

rm -rf "$out/man1" "$out/man3"
mkdir -p "$out/man1" "$out/man3"
awk -v version="$version" -v name=patterns-cli -v synopsis='[OPTION...] COMMAND [ARGUMENT...]' \
    -v summary='inspect and repair what libpatterns keeps in Redis' \
    -f "$here/roff.awk" -f "$here/markdown.awk" docs/cli.md >"$out/man1/patterns-cli.1"
from_header include/patterns.h >"$out/man3/patterns.3"
for header in include/patterns/*.h; do
    page=man3/patterns-$(basename "$header" .h).3
    from_header "$header" >"$out/$page"
    for name in $(from_header -v list=1 "$header"); do
        echo ".so $page" >"$out/man3/$name.3"
    done
done
sed -n 's/^PAT_SHORT(\(.*\));$/\1/p' include/patterns.h | while read -r name; do
    cp "$out/man3/pat_$name.3" "$out/man3/$name.3"
done
