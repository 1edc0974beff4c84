#!/bin/sh
# Tests a Redis that is frozen, gone or holds foreign data, under each outage policy.
# shellcheck disable=SC2016 # The variables in quotes are nginx's.
set -eu
# shellcheck source=test/nginx/support.sh
. test/nginx/support.sh

start_tcp_redis
start_site '
patterns_server @REDIS_URL@ timeout=1s;
patterns_session_store users cookie=session;
patterns_limit_zone open        key=$arg_k limit=50 window=1d outage=allow;
patterns_limit_zone local       key=$arg_k limit=50 window=1d outage=fallback fallback_limit=5;
patterns_limit_zone closed      key=$arg_k limit=50 window=1d;
patterns_limit_zone other       key=other$arg_k limit=50 window=1d;
patterns_limit_zone user_open   key=$patterns_user limit=50 window=1d outage=allow;
patterns_limit_zone user_closed key=$patterns_user limit=50 window=1d;' <<'END'
    patterns_limit_headers x;
    location /open        { patterns_limit open; empty_gif; }
    location /local       { patterns_limit local; empty_gif; }
    location /closed      { patterns_limit closed; empty_gif; }
    location /both        { patterns_limit open; patterns_limit closed; empty_gif; }
    location /apart       { patterns_limit open; patterns_limit other; empty_gif; }
    location /left        { patterns_limit other cost=0; empty_gif; }
    location /trial       { patterns_limit closed; patterns_limit_dry_run on; empty_gif; }
    location /sorry       { patterns_limit closed; error_page 503 /page; }
    location /page        { patterns_limit closed; }
    location /optional    { patterns_session users optional; empty_gif; }
    location /required    { patterns_session users required; empty_gif; }
    location /office      { patterns_session users required; satisfy any; allow all; empty_gif; }
    location /user_open   { patterns_session users optional; patterns_limit user_open; empty_gif; }
    location /user_closed { patterns_session users optional; patterns_limit user_closed; empty_gif; }
END

ada=$(log_in users ada)
started=$(date +%s)

limits_follow_their_policies() {
    same 'outage=allow' "$(burst 200 '/open?k=outage')" 200x200
    same 'outage=deny' "$(burst 200 '/closed?k=outage')" 503x200
    expect 200 '/open?k=outage'
    has_header Limit-Status DEGRADED
    has_header X-RateLimit-Remaining ''
    expect 503 '/both?k=outage'
    has_header Limit-Status FAILED
    expect 503 '/apart?k=outage'
    expect 200 '/trial?k=outage'
    expect 503 '/sorry?k=outage'
    same 'the error page' "$body" page
}

# each_worker_counts_by_itself KEY
each_worker_counts_by_itself() {
    answers=$(burst 200 "/local?k=$1")
    admitted=${answers#200x} admitted=${admitted%% *}
    same 'outage=fallback' "$answers" "200x$admitted 429x$((200 - admitted))"
    same 'within the limits of one or two workers' $((admitted >= 5 && admitted <= 10)) 1
    expect 200 "/local?k=other$1"
    has_header Limit-Status DEGRADED
}

an_outage_is_not_a_logout() {
    expect 503 /required -b "$ada"
    has_header Set-Cookie ''
    expect 401 /required
    expect 200 /optional -b "$ada"
    has_header Session-Status FAILED
    expect 200 /office -b "$ada"
}

a_limit_keyed_by_the_session_follows_its_policy() {
    expect 200 /user_open -b "$ada"
    has_header Limit-Status DEGRADED
    expect 503 /user_closed -b "$ada"
}

both_workers_serve() {
    [ "$(burst 40 '/required?' -b "$(log_in users ada)")" = 200x40 ] &&
        [ "$(burst 40 "/closed?k=$1$tries")" = 200x40 ]
}

# recovers KEY
recovers() {
    eventually 'recovery' both_workers_serve "$1"
    same 'afterwards' "$(burst 200 "/open?k=$1")" '200x50 429x150'
    same 'after a fallback' "$(burst 200 "/local?k=$1")" '200x50 429x150'
}

a_frozen_server() {
    freeze_redis
    each_worker_counts_by_itself frozen
    limits_follow_their_policies
    an_outage_is_not_a_logout
    a_limit_keyed_by_the_session_follows_its_policy
    thaw_redis
    recovers thawed
    has_logged 2 'an outage of .* began' || fail 'the outage was not logged'
    has_logged 2 'the outage of .* ended' || fail 'its end was not logged'
}

a_server_that_is_gone() {
    stop_redis
    each_worker_counts_by_itself gone
    limits_follow_their_policies
    an_outage_is_not_a_logout
    a_limit_keyed_by_the_session_follows_its_policy
    run_redis || fail 'another program took the port'
    recovers restarted
}

foreign_data_is_an_error_under_any_policy() {
    expect 200 '/open?k=foreign'
    key=$(redis keys 'open:*foreign*')
    redis del "$key" >/dev/null
    redis sadd "$key" member >/dev/null
    expect 500 '/apart?k=foreign'
    has_logged 1 PAT_EDATA || fail 'the cause was not logged'
    eventually 'the refund' has_left 50 '/left?k=foreign'
}

# Each worker logs each kind once in ten seconds.
the_log_is_not_flooded() {
    most=$((2 * (($(date +%s) - started) / 10 + 2)))
    for kind in PAT_EUNAVAILABLE 'outage=allow applies'; do
        has_logged 1 "$kind" || fail "'$kind' was not logged"
        [ "$(logged "$kind")" -le $most ] || fail "'$kind' was logged $(logged "$kind") times"
    done
    [ "$(logged patterns:.*)" -le $((5 * most + 16 + $(logged rejected))) ] ||
        fail "the log is flooded: $(cat "$nginx_log")"
    same 'lines with an id' "$(grep -cF -e "${ada#*=}" "$nginx_log")" 0
}

run_tests a_frozen_server a_server_that_is_gone foreign_data_is_an_error_under_any_policy \
    the_log_is_not_flooded
stop_nginx
