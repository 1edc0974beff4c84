#!/bin/sh
# Tests the web backend with curl: webapp.sh WEBAPP
set -eu
# shellcheck source=test/shell.sh
. test/shell.sh

webapp=$1

# expect STATUS USER PATH [CURL_OPTION...]
expect() {
    expected=$1
    shift
    fetch "$@"
    same "$2 ($body)" "$code" "$expected"
}

# log_in USER NAME [CURL_OPTION...]
log_in() {
    who=$1 name=$2
    shift 2
    expect 200 "$who" /api/login --data-urlencode "name=$name" "$@"
    json_text csrf >"$scratch/$who.csrf"
}

csrf_of() {
    cat "$scratch/$1.csrf"
}

# post STATUS USER PATH [CURL_OPTION...]: sends a form with that user's CSRF token.
post() {
    expect "$@" --data "csrf=$(csrf_of "$2")"
}

redis() {
    "$(command -v redis-cli || command -v valkey-cli)" -s "$scratch/redis.sock" "$@"
}

json_number() {
    printf '%s\n' "$body" | grep -o "\"$1\":[0-9]*" | sed -n '1s/.*://p'
}

# json_text NAME: prints each such string of the body on a line.
json_text() {
    printf '%s\n' "$body" | grep -o "\"$1\":\"[^\"]*" | sed 's/.*"//'
}

session_of() {
    awk '$6 == "session" { print $7 }' "$scratch/$1.cookies"
}

# refused PART_OF_MESSAGE OPTION...
refused() {
    part=$1
    shift
    if output=$("$webapp" "$@" 2>&1); then fail "$* was accepted"; fi
    contains "$*" "$output" "$part"
}

serves_its_page_on_loopback() {
    contains address "$site" http://127.0.0.1:
    expect 200 nobody /
    cmp "$scratch/body" examples/webapp/page.html
    expect 200 nobody / --head
}

scores_add_up() {
    expect 401 ada /api/play -X POST
    log_in ada ' Ada L '
    contains cookie "$(header Set-Cookie)" 'HttpOnly; SameSite=Lax'
    total=0
    for _ in 1 2 3; do
        post 200 ada /api/play
        total=$((total + $(json_number points)))
    done
    expect 200 ada '/api/board?player=Ada+L'
    same board "$body" "{\"user\":\"Ada L\",\"csrf\":\"$(csrf_of ada)\",\
\"standing\":{\"rank\":1,\"score\":$total,\"of\":1},\
\"top\":[{\"name\":\"Ada L\",\"rank\":1,\"score\":$total}]}"
    expect 200 nobody '/api/board?player=unknown'
    contains board "$body" '{"user":null,"standing":null,"top":[{'
}

old_cookies_stop_working() {
    first=$(session_of ada)
    log_in ada 'Ada L'
    second=$(session_of ada)
    expect 200 copy /api/devices -H "Cookie: a=b=c;session=junk;  session=\"$second\" ; flag"
    post 200 ada /api/logout
    same cookie "$(session_of ada)" ''
    for id in "$first" "$second" junk '' "$(printf '%04000d' 0)"; do
        expect 401 copy /api/play -X POST -H "Cookie: session=$id"
    done
    post 200 ada /api/logout
}

forged_forms_change_nothing() {
    log_in ada ada
    stale=$(csrf_of ada)
    log_in ada ada
    log_in phone ada
    for path in play revoke logout; do
        for token in '' "$stale" "$(csrf_of phone)"; do
            expect 403 ada /api/$path --data "handle=others&csrf=$token"
        done
    done
    for origin in cross-site same-site; do
        expect 403 ada /api/login --data name=eve -H "Sec-Fetch-Site: $origin"
    done
    expect 200 ada '/api/board?player=ada' -H 'Sec-Fetch-Site: cross-site'
    contains board "$body" '"standing":null'
    post 200 ada /api/logout -H 'Sec-Fetch-Site: same-origin'
    expect 200 phone /api/devices
}

devices_are_listed_and_revoked() {
    expect 401 nobody /api/devices
    log_in desk grace --user-agent '<desk>'
    log_in tablet grace --user-agent "$(printf '%0300d' 0)"
    log_in watch grace --user-agent ''
    expect 200 desk /api/devices
    same agents "$(json_text agent | tr '\n' ,)" "\\u003cdesk\\u003e,$(printf '%0200d' 0),,"
    same current "$(printf '%s\n' "$body" | grep -o 'true\|false' | tr '\n' ,)" true,false,false,
    tablet=$(json_text handle | sed -n 2p)

    post 200 phone /api/revoke --data "handle=$tablet"
    post 200 desk /api/revoke
    expect 200 tablet /api/devices
    post 200 desk /api/revoke --data "handle=$tablet"
    same devices "$(json_text handle | grep -c .)" 2
    expect 401 tablet /api/devices
    post 200 desk /api/revoke --data handle=others
    expect 401 watch /api/devices
    expect 200 desk /api/devices
}

names_stay_text() {
    log_in eve '<b>"Zoë"</b> \ & 日本 🎲'
    post 200 eve /api/play
    contains board "$body" '"name":"\u003cb\u003e\u0022Zoë\u0022\u003c/b\u003e \u005c \u0026 日本 🎲"'

    # Another program may store any member and any score.
    redis zadd "$(redis keys '*webapp:scores*')" inf "$(printf 'a\377\033\302\233\342\202')" >/dev/null
    expect 200 eve /api/board
    contains board "$body" '{"name":"a\ufffd\u001b\u009b\ufffd\ufffd","rank":1,"score":null}'
}

bad_requests_are_refused() {
    for form in '' name name= name=+%20 other=ada name=a%00b name=a%0d%0ab name=%ff name=%c0%af \
        name=%ed%a0%80 "name=$(printf '%065d' 0)" '{"name":"ada"}'; do
        expect 400 nobody /api/login --data "$form"
    done
    expect 200 longest /api/login --data "other=1&name=$(printf '%064d' 0)"
    expect 400 nobody '/api/board?player=a%00b'
    expect 413 nobody /api/login --data "name=ada&rest=$(printf '%050000d' 0)"
    expect 404 nobody /missing
    expect 405 nobody /api/logout
    same Allow "$(header Allow)" POST
}

bad_options_are_refused() {
    refused '--port takes a number' --port 65536
    refused '--limit takes a number' --limit many
    refused '--listen takes' --listen nowhere
    refused Usage --unknown
    refused 'cannot listen' --port "${site##*:}"
}

outlives_redis() {
    stop_redis
    expect 503 eve /api/play -X POST
    same body "$body" '{"error":"The database is unavailable."}'
    same Retry-After "$(header Retry-After)" 1
    expect 200 eve /
    start_redis
    expect 200 eve /api/board --retry 30
    contains board "$body" '"user":null'
}

metrics_count_the_outage() {
    expect 200 nobody /metrics
    contains type "$(header Content-Type)" 'text/plain; version=0.0.4'
    printf '%s\n' "$body" | grep -q '^patterns_operations_total{status="PAT_EUNAVAILABLE"} [1-9]' ||
        fail "no failure is counted: $body"
}

a_denied_play_scores_nothing() {
    stop_webapp
    start_webapp "$webapp" --limit 3 --window 86400
    log_in ada ada
    same policy "$(header RateLimit-Policy)" '"webapp:requests";q=3;w=86400'
    contains limit "$(header RateLimit)" '"webapp:requests";r=2;t='
    score=0
    # A new window may begin meanwhile.
    for _ in 1 2 3 4 5 6; do
        fetch ada /api/play --data "csrf=$(csrf_of ada)"
        [ "$code" = 200 ] || break
        score=$(json_number score)
    done
    same status "$code" 429
    seconds=$(header Retry-After)
    [ $((seconds >= 1 && seconds <= 86400)) = 1 ] || fail "Retry-After is '$seconds'"
    same score "$(redis zscore "$(redis keys '*webapp:scores*')" ada)" "$score"
    post 200 ada /api/logout
}

start_redis
start_webapp "$webapp" --limit 1000
run_tests serves_its_page_on_loopback scores_add_up old_cookies_stop_working \
    forged_forms_change_nothing devices_are_listed_and_revoked names_stay_text \
    bad_requests_are_refused bad_options_are_refused outlives_redis metrics_count_the_outage \
    a_denied_play_scores_nothing
stop_webapp
