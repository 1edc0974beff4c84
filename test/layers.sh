#!/bin/sh
# Checks the structure that docs/architecture.md describes: layers.sh BUILD OBJECT...
set -eu

build=$1
shift

# Prints "USER USED" for each pair of source files where the first needs a symbol of the second.
calls() {
    nm -A -P -g "$@" | awk -v prefix="$build/lib/" '
        { file = substr($1, length(prefix) + 1); sub(/\.o:$/, ".c", file) }
        $3 == "U" { needs[file, $2] = 1; next }
        { definer[$2] = file }
        END {
            for (need in needs) {
                split(need, part, SUBSEP)
                if (part[2] in definer)
                    print part[1], definer[part[2]]
            }
        }' | sort -u
}

# The same, where the first includes the second.
includes() {
    grep -r --include='*.[ch]' '^#include "[a-z_]*/' lib |
        sed -n 's|^lib/\(.*\):#include "\(.*\)"$|\1 \2|p' |
        while read -r user used; do
            [ ! -e "lib/$used" ] || echo "$user $used"
        done
}

check_order() {
    awk '
        function layer_of(file) {
            sub(/^engine\//, "", file)
            sub(/\/.*/, "", file)
            return file
        }
        function may_use(user, used) {
            if (user == used || used == "core" || user == "services")
                return 1
            return (user in rank) && (used in rank) && rank[used] < rank[user]
        }
        BEGIN {
            for (i = split("net pipeline routing pubsub scheduler runners", engine); i > 0; i--)
                rank[engine[i]] = i
        }
        !may_use(layer_of($1), layer_of($2)) {
            print "lib/" $1 " must not use lib/" $2 ": that is not a layer below its own"
            failed = 1
        }
        END { exit failed }'
}

# tsort fails on a circle, and names its files. These two files are the halves of one type.
check_circles() {
    sed 's|engine/net/connect\.c|engine/net/connection.c|g' | tsort >/dev/null
}

all_calls=$(calls "$@")
[ -n "$all_calls" ]
{
    echo "$all_calls"
    includes
} | check_order
echo "$all_calls" | check_circles
echo "== layers: calls and includes go only down"
