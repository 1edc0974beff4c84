#!/bin/sh
# Runs each lesson on a Redis of its own: lessons.sh LESSON...
set -eu
# shellcheck source=test/shell.sh
. test/shell.sh

same lessons $# 6
for lesson; do
    case $lesson in
    *-ranks) members=20000 ;;
    *) members= ;;
    esac
    output=$(sh examples/with-redis.sh "$lesson" ${members:+"$members"} 2>&1) || fail "$lesson: $output"
    contains "$lesson" "$output" '  checked: '
    echo "ok $0: $(basename "$lesson")"
done

# They write what they like, so they must keep off a server that holds anything.
start_redis
"$(command -v redis-cli || command -v valkey-cli)" -s "$scratch/redis.sock" set precious 1 >/dev/null
if output=$("$1" 2>&1); then fail 'a lesson ran on a server with data'; fi
contains refusal "$output" 'not empty'
echo "ok $0: a server with data is refused"
