#!/bin/sh
# Starts a private Redis and nginx with the module, and shows a 200, a 401 and a 429.
set -eu
here=$(dirname "$0")
# shellcheck source=examples/servers.sh
. "$here/../servers.sh"
# shellcheck source=examples/nginx/servers.sh
. "$here/servers.sh"

step() {
    printf '\n== %s\n' "$*"
}

# expect STATUS USER PATH [CURL_OPTION...]: makes a request and prints it with its answer.
expect() {
    expected=$1
    shift
    fetch "$@"
    printf '%s> GET %s\n    %s' "$1" "$2" "$code"
    if [ "$code" = 200 ]; then echo " $body"; else echo; fi
    tr -d '\r' <"$scratch/headers" | sed -n '/^RateLimit:\|^Retry-After:/s/^/    /p'
    [ "$code" = "$expected" ] || fail "expected $expected: $(cat "$nginx_log")"
}

start_tcp_redis
start_nginx <"$here/nginx.conf"
step "nginx is at $site with two workers and a private Redis; see $here/nginx.conf"

step "A guest may see the front page, and cannot pose as a user"
expect 200 guest / --header 'X-User: ada'

step "The API needs a login"
expect 401 guest /api/orders

step "The application logs ada in, and nginx tells it who she is"
cookie=session=$(printf admin | "$NGINX_LOGIN" myapp:login ada role)
for _ in 1 2 3; do
    expect 200 ada /api/orders --cookie "$cookie"
done

step "She may make three requests a minute, on all machines together"
expect 429 ada /api/orders --cookie "$cookie"

stop_nginx
step "Done. docs/nginx.md says how to deploy it"
