#!/bin/sh
# Runs the demo and each example on a Redis of its own: programs.sh WEBAPP EXAMPLE...
set -eu
# shellcheck source=test/shell.sh
. test/shell.sh

output=$(sh examples/webapp/demo.sh "$1" 2>&1) || fail "$output"
contains demo "$output" '429 Retry-After: '
echo "ok $0: demo"
shift

for example; do
    output=$(sh examples/with-redis.sh "$example" 2>&1) || fail "$example: $output"
    [ -n "$output" ] || fail "$example printed nothing"
    case $example in */schedule)
        contains 'a tick' "$output" 'job every-second@'
        contains 'a result' "$output" 'result: 42 orders'
        ;;
    esac
    echo "ok $0: $(basename "$example")"
done
