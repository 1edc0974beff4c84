#!/bin/sh
# Tests rate limits: what they admit, their keys, their headers and how they are inherited.
# shellcheck disable=SC2016 # The variables in quotes are nginx's.
set -eu
# shellcheck source=test/nginx/support.sh
. test/nginx/support.sh

start_tcp_redis
# No window ends, and no token comes back, while a test runs.
start_site '
patterns_server @REDIS_URL@ timeout=30s;
patterns_limit_zone sliding_window  key=$arg_k limit=50 window=9000d;
patterns_limit_zone fixed_window    key=$arg_k limit=50 window=9000d algorithm=fixed_window;
patterns_limit_zone sliding_counter key=$arg_k limit=50 window=9000d algorithm=sliding_counter;
patterns_limit_zone token_bucket    key=$arg_k limit=1 burst=50 window=1d algorithm=token_bucket;
patterns_limit_zone cached   key=$arg_k limit=50 window=1d deny_cache=100;
patterns_limit_zone one      key=$arg_k limit=1 window=1h;
patterns_limit_zone two      key=$arg_k limit=2 window=1m policy=per-minute;
patterns_limit_zone wide     key=$arg_site limit=100 window=1d;
patterns_limit_zone member   key=$arg_k limit=2 window=1d group=g;
patterns_limit_zone everyone key=all limit=100 window=1d group=g;
patterns_limit_zone address  key=$patterns_address limit=1 window=1d;
patterns_limit_zone binary   key=$binary_remote_addr limit=1 window=1d;
patterns_limit_zone shared   key=k:$arg_k limit=1 window=1d;
patterns_limit_zone blocking key=$arg_k limit=1 window=1m block=2h;
patterns_limit_zone billing  key=$arg_k limit=1 period=weekly time_zone=-03:30 algorithm=fixed_window
                             anchor_ms='$(($(date +%s) - 86400))'000;
limit_req_zone $arg_k zone=local:64k rate=1r/m;' <<'END'
    patterns_limit_headers x;
    location /sliding_window  { patterns_limit sliding_window;  empty_gif; }
    location /fixed_window    { patterns_limit fixed_window;    empty_gif; }
    location /sliding_counter { patterns_limit sliding_counter; empty_gif; }
    location /token_bucket    { patterns_limit token_bucket;    empty_gif; }
    location /cached          { patterns_limit cached;          empty_gif; }
    location /binary          { patterns_limit binary;          empty_gif; }
    location /shared          { patterns_limit shared;          empty_gif; }
    location /blocking        { patterns_limit blocking;        empty_gif; }
    location /billing         { patterns_limit billing;         empty_gif; }
    location /costly          { patterns_limit sliding_window cost=20; empty_gif; }
    location /upload          { patterns_limit two; client_max_body_size 0; proxy_pass http://app; }

    location /same_key  { patterns_limit sliding_window; patterns_limit two; empty_gif; }
    location /grouped   { patterns_limit everyone; patterns_limit member; empty_gif; }
    location /apart     { patterns_limit wide; patterns_limit sliding_window; empty_gif; }
    location /mixed {
        patterns_limit sliding_window;
        patterns_limit wide;
        patterns_limit two;
        patterns_limit one;
        patterns_limit_headers draft_10 x;
        empty_gif;
    }
    location /left/sliding_window { patterns_limit sliding_window cost=0; empty_gif; }
    location /left/everyone       { patterns_limit everyone cost=0; empty_gif; }
    location /left/wide           { patterns_limit wide cost=0; empty_gif; }

    location /quiet { patterns_limit one; patterns_limit_headers off; empty_gif; }
    location /trial { patterns_limit one; patterns_limit_dry_run on; empty_gif; }
    location /any   { patterns_limit one; satisfy any; allow all; empty_gif; }
    location /return { patterns_limit one; return 200; }
    location /later { patterns_limit one; try_files /nonexistent @return; }
    location @return { return 200; }
    location /local { patterns_limit sliding_window; limit_req zone=local; empty_gif; }
    location /proxied {
        patterns_limit address;
        set_real_ip_from 127.0.0.1;
        real_ip_header X-Forwarded-For;
        empty_gif;
    }
    location /writes { limit_except GET { patterns_limit one; } proxy_pass http://app; }
    location /outer {
        patterns_limit one;
        patterns_limit_status 420;
        location /outer/inherits { empty_gif; }
        location /outer/replaces { patterns_limit two; empty_gif; }
        location /outer/off      { patterns_limit off; empty_gif; }
    }
END

two_workers_admit_exactly_the_limit() {
    for zone in sliding_window fixed_window sliding_counter token_bucket cached; do
        same $zone "$(burst 300 "/$zone?k=exact")" '200x50 429x250'
        same 'the workers that answered' "$(cut -d ' ' -f 2 "$scratch/burst" | sort -u | wc -l)" 2
        expect 200 "/$zone?k=other"
    done
}

http2_streams_are_each_charged() {
    same 'the statuses' "$(burst_http2 300 '/sliding_window?k=http2')" '200x50 429x250'
    same 'the version' "$(cut -d ' ' -f 3 "$scratch/burst" | sort -u)" 2
}

requests_on_one_connection_are_each_charged() {
    same 'the statuses and new connections' "$(ask --output /dev/null \
        --write-out '%{http_code}:%{num_connects} ' "$site/costly?k=keepalive&n=[1-4]")" \
        '200:1 200:0 429:0 429:0 '
}

a_body_waits_for_the_check() {
    head -c 3000000 /dev/zero >"$scratch/upload"
    same HTTP/1.1 "$(burst 3 '/upload?k=1' --data-binary "@$scratch/upload" -H Expect:)" '200x2 429x1'
    same HTTP/2 "$(burst_http2 2 '/upload?k=2' --data-binary "@$scratch/upload")" 200x2
}

limits_of_one_key_or_group_spend_together() {
    same 'one key' "$(burst 100 '/same_key?k=same')" '200x2 429x98'
    has_left 48 '/left/sliding_window?k=same' || fail 'rejected requests were charged'
    same 'one group' "$(burst 100 '/grouped?k=a')" '200x2 429x98'
    has_left 98 /left/everyone || fail 'rejected requests were charged to the group'
}

other_limits_are_refunded() {
    same 'the statuses' "$(burst 300 '/apart?k=apart&site=s')" '200x50 429x250'
    eventually 'the refunds' has_left 50 '/left/wide?site=s'
}

the_headers_list_every_limit_and_show_the_tightest() {
    expect 200 '/mixed?k=mixed&site=another'
    has_header Limit-Status PASSED
    has_header RateLimit-Policy \
        '"sliding_window";q=50;w=777600000, "per-minute";q=2;w=60, "one";q=1;w=3600, "wide";q=100;w=86400'
    has_header X-RateLimit-Limit 1
    has_header X-RateLimit-Remaining 0
    has_header Retry-After ''
    expect 429 '/mixed?k=mixed&site=another'
    has_header Limit-Status REJECTED
    has_header Rejected-By one
    same 'what remains' "$(header RateLimit | sed 's/;t=[0-9]*//g')" \
        '"sliding_window";r=49, "per-minute";r=1, "one";r=0, "wide";r=99'
    [ "$(header Retry-After)" -gt 3000 ] || fail "Retry-After is $(header Retry-After)"
}

without_headers_only_retry_after_is_sent() {
    expect 200 '/quiet?k=quiet'
    expect 429 '/quiet?k=quiet'
    has_header X-RateLimit-Limit ''
    [ -n "$(header Retry-After)" ] || fail 'Retry-After is missing'
}

an_empty_key_is_not_limited() {
    same 'no key' "$(burst 5 '/quiet?k=')" 200x5
    same 'one key of two' "$(burst 60 '/apart?k=half&site=')" '200x50 429x10'
    same 'with a prefix' "$(burst 5 '/shared?k=')" '200x1 429x4'
}

a_key_may_be_any_bytes() {
    same 'a binary address' "$(burst 3 '/binary?')" '200x1 429x2'
    same 'a long key' "$(burst 3 "/quiet?k=$(printf '%07000d' 0)")" '200x1 429x2'
}

the_address_is_the_one_that_realip_found() {
    expect 200 /proxied -H 'X-Forwarded-For: 192.0.2.1'
    expect 200 /proxied -H 'X-Forwarded-For: 192.0.2.2'
    expect 429 /proxied -H 'X-Forwarded-For: 192.0.2.1'
    expect 200 /proxied -H 'X-Forwarded-For: 2001:db8::1'
    expect 429 /proxied -H 'X-Forwarded-For: 2001:db8::2'
}

a_dry_run_counts_and_refuses_nothing() {
    expect 200 '/trial?k=trial'
    expect 200 '/trial?k=trial'
    has_header Limit-Status REJECTED_DRY_RUN
    has_header Retry-After ''
    expect 429 '/quiet?k=trial'
}

satisfy_any_does_not_skip_a_limit() {
    same 'the statuses' "$(burst 3 '/any?k=any')" '200x1 429x2'
}

return_comes_before_the_limits() {
    same 'the statuses' "$(burst 3 '/return?k=return')" 200x3
    same 'in a named location' "$(burst 3 '/later?k=return')" '200x1 429x2'
}

what_limit_req_refuses_is_not_charged() {
    same 'the statuses' "$(burst 5 '/local?k=local')" '200x1 503x4'
    has_left 49 '/left/sliding_window?k=local' || fail 'refused requests were charged'
}

limits_are_inherited_unless_replaced() {
    same inherited "$(burst 3 '/outer/inherits?k=outer')" '200x1 420x2'
    same replaced "$(burst 3 '/outer/replaces?k=outer')" '200x2 420x1'
    same off "$(burst 3 '/outer/off?k=outer')" 200x3
    same reads "$(burst 3 '/writes?k=writes')" 200x3
    same writes "$(burst 3 '/writes?k=writes' --data a=b)" '200x1 429x2'
}

other_programs_share_counts_and_blocks() {
    expect 200 '/blocking?k=shared'
    expect 429 '/blocking?k=shared'
    has_header Retry-After 7200
    "$CLI" limit unblock blocking shared >/dev/null
    "$CLI" limit reset blocking shared --window 1m >/dev/null
    expect 200 '/blocking?k=shared'
}

a_period_runs_from_its_anchor() {
    expect 200 '/billing?k=ada'
    expect 429 '/billing?k=ada'
    left_ms=$("$CLI" limit show billing ada --json 2>/dev/null | jq .reset_after_ms)
    same 'whole days left' $((left_ms / 86400000)) 5
    "$CLI" limit reset billing ada >/dev/null
    expect 200 '/billing?k=ada'
}

run_tests two_workers_admit_exactly_the_limit http2_streams_are_each_charged \
    requests_on_one_connection_are_each_charged a_body_waits_for_the_check \
    limits_of_one_key_or_group_spend_together other_limits_are_refunded \
    the_headers_list_every_limit_and_show_the_tightest without_headers_only_retry_after_is_sent \
    an_empty_key_is_not_limited a_key_may_be_any_bytes the_address_is_the_one_that_realip_found \
    a_dry_run_counts_and_refuses_nothing satisfy_any_does_not_skip_a_limit \
    return_comes_before_the_limits what_limit_req_refuses_is_not_charged \
    limits_are_inherited_unless_replaced other_programs_share_counts_and_blocks \
    a_period_runs_from_its_anchor
stop_nginx
