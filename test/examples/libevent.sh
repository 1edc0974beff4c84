#!/bin/sh
# The HTTP server on libevent: libevent.sh PROGRAM
set -eu
# shellcheck source=test/shell.sh
. test/shell.sh

cli=$(command -v redis-cli || command -v valkey-cli)

redis() {
    "$cli" -s "$scratch/redis.sock" "$@"
}

# Makes Redis hold back every check, until CLIENT UNPAUSE.
hold_checks() {
    redis FLUSHALL >/dev/null
    redis CLIENT PAUSE 60000 WRITE >/dev/null
}

await_held_check() {
    tries=1200
    until redis INFO clients | grep -q '^blocked_clients:1'; do
        tries=$((tries - 1))
        [ $tries != 0 ] || fail 'no check reached Redis'
        sleep 0.05
    done
}

# Starts a request in the background, whose status goes to $scratch/code.
start_request() {
    curl -q --silent --noproxy '*' --output /dev/null --write-out '%{http_code}' "$site/" \
        >"$scratch/code" &
    request_pid=$!
    await_held_check
}

the_sixth_request_is_refused() {
    for remaining in 4 3 2 1 0; do
        fetch ann /
        same answer "$code $body $(header X-RateLimit-Remaining)" "200 Hello $remaining"
    done
    fetch ann /
    same answer "$code $body" '429 Slow down'
    [ "$(header Retry-After)" -gt 0 ] || fail 'there is no Retry-After'
}

a_browser_may_leave_during_its_check() {
    hold_checks
    start_request
    stop $request_pid 2>/dev/null || :
    redis CLIENT UNPAUSE >/dev/null
    fetch ann /
    same answer "$code $(header X-RateLimit-Remaining)" '200 3'
}

shutting_down_answers_the_request_under_way() {
    hold_checks
    start_request
    stop_webapp
    wait $request_pid
    same status "$(cat "$scratch/code")" 503
}

start_redis
start_webapp "$1"
run_tests the_sixth_request_is_refused a_browser_may_leave_during_its_check \
    shutting_down_answers_the_request_under_way
