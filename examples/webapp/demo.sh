#!/bin/sh
# Starts a private Redis and the backend, and walks through it with curl: demo.sh WEBAPP
set -eu
# shellcheck source=examples/servers.sh
. "$(dirname "$0")/../servers.sh"

limit=15

step() {
    printf '\n== %s\n' "$*"
}

# show USER METHOD PATH [FORM]: makes a request and prints it with its answer.
show() {
    fetch "$1" "$3" --request "$2" ${4:+--data "$4"}
    token=$(printf '%s\n' "$body" | sed -n 's/.*"csrf":"\([^"]*\)".*/\1/p')
    [ -z "$token" ] || echo "csrf=$token" >"$scratch/$1.csrf"
    wait_seconds=$(header Retry-After)
    printf '%s> %s %s%s\n' "$1" "$2" "$3" "${4:+ $4}"
    printf '    %s %s%s\n' "$code" "${wait_seconds:+Retry-After: $wait_seconds }" "$body"
}

# csrf USER: prints the form field that holds the token which that user was given.
csrf() {
    cat "$scratch/$1.csrf"
}

# expect STATUS USER METHOD PATH [FORM]
expect() {
    expected=$1
    shift
    show "$@"
    [ "$code" = "$expected" ] || fail "expected $expected: $(cat "$scratch/webapp.log")"
}

start_redis
start_webapp "$1" --limit $limit --window 60
step "The backend is at $site, on a private Redis; it allows $limit requests a minute"

step "Playing needs a session"
expect 401 ada POST /api/play

step "Two players log in and play"
for player in ada grace; do
    expect 200 $player POST /api/login name=$player
    expect 200 $player POST /api/play "$(csrf $player)"
done

step "A form without the session's CSRF token is refused"
expect 403 ada POST /api/play

step "One logs in on her phone too, sees both devices, and logs out everywhere else"
expect 200 phone POST /api/login name=ada
expect 200 ada GET /api/devices
expect 200 ada POST /api/revoke "handle=others&$(csrf ada)"
expect 401 phone GET /api/devices

step "pat_session_touch, pat_ratelimit_check and pat_leaderboard_rank share one round trip"
expect 200 ada GET '/api/board?player=ada'

step "One of them plays until the limit stops her"
# A new window may begin meanwhile.
for _ in $(seq $((2 * limit + 1))); do
    show ada POST /api/play "$(csrf ada)"
    [ "$code" = 200 ] || break
done
[ "$code" = 429 ] || fail "expected 429"

step "Logging out is never limited"
expect 200 ada POST /api/logout "$(csrf ada)"

stop_webapp
step "Done. To try it in a browser: make serve"
