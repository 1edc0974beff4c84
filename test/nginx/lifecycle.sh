#!/bin/sh
# Tests what ends while a check is in flight: a client, a worker, or nginx. A frozen Redis keeps the
# checks in flight, and the timeout is longer than any wait here.
# shellcheck disable=SC2016 # The variables in quotes are nginx's.
set -eu
# shellcheck source=test/nginx/support.sh
. test/nginx/support.sh

start_tcp_redis
ada=$(log_in users ada admin)

start() {
    start_site '
patterns_server @REDIS_URL@ timeout=10m;
proxy_cache_path @SCRATCH@/cache keys_zone=helpers:64k;
patterns_session_store users cookie=session;
patterns_limit_zone ten  key=$arg_k limit=10 window=1d;
patterns_limit_zone many key=$arg_k limit=1000 window=9000d algorithm=fixed_window;
patterns_limit_zone wide key=wide$arg_k limit=1000 window=1d;' <<'END'
    patterns_limit_headers x;
    location /free { empty_gif; }
    location /many { patterns_limit many; patterns_session users required; empty_gif; }
    location /left { patterns_limit wide cost=0; empty_gif; }
    location /post { patterns_limit ten; patterns_session users required; post_action @post; }
    location @post { patterns_limit wide; patterns_session users required; proxy_pass http://app; }
    location /ten {
        patterns_limit ten;
        patterns_limit wide;
        patterns_session users required;
        empty_gif;
    }
END
    same 'before the test' "$(burst 20 "/ten?k=warm$(date +%s%N)" -b "$ada")" '200x10 429x10'
}

# hold COUNT PATH: freezes Redis and starts that many requests. Sets $client.
hold() {
    freeze_redis
    burst "$@" -b "$ada" >"$scratch/held" &
    client=$!
    eventually "$1 requests to wait" are_waiting "$1"
}

# end_hold TALLY
end_hold() {
    thaw_redis
    wait "$client"
    same 'the requests that waited' "$(cat "$scratch/held")" "$1"
}

worker_exits() {
    has_logged "$1" 'worker process [0-9]* exited with code 0'
}

a_worker_serves_others_while_checks_wait() {
    start
    hold 30 '/ten?k=waits'
    same 'other requests' "$(burst 100 '/free?')" 200x100
    end_hold '200x10 429x20'
    stop_nginx
}

# disconnect URL CURL_OPTION: makes 30 requests and goes away while they wait.
disconnect() {
    noticed=$(logged 'client prematurely closed')
    curl -q --silent --noproxy '*' --cacert "$scratch/site.pem" --parallel --no-progress-meter \
        --output /dev/null -b "$ada" "$2" "$1&n=[1-30]" &
    client=$!
    eventually 'the requests to wait' are_waiting 30
    stop $client 2>/dev/null || :
    eventually 'nginx to notice' has_logged $((noticed + 30)) 'client prematurely closed'
}

clients_may_disconnect_during_a_check() {
    start
    same 'using up the limit' "$(burst 10 '/ten?k=gone' -b "$ada")" 200x10
    freeze_redis
    disconnect "$site/ten?k=gone" --parallel-immediate
    eventually 'the requests to end' are_waiting 0
    disconnect "$tls_site/ten?k=gone" --http2
    eventually 'the streams to end' are_waiting 0
    same 'the access log' "$(grep -c '^499 ' "$scratch/access.log")" 60
    thaw_redis
    same 'later requests' "$(burst 100 '/ten?k=later' -b "$ada")" '200x10 429x90'
    eventually 'the refunds' has_left 990 '/left?k=gone'
    stop_nginx
}

# post_action keeps the request alive, and starts a second check while the first is in flight.
a_request_may_outlive_its_client() {
    start
    freeze_redis
    disconnect "$site/post?k=post" --parallel-immediate
    thaw_redis
    eventually 'the requests to end' are_waiting 0
    has_left 970 '/left?k=post' || fail 'the second checks were lost'
    stop_nginx
    same 'what reached the upstream' "$(wc -l <"$scratch/posts.log")" 30
}

old_workers_finish_their_checks_after_a_reload() {
    start
    hold 30 '/ten?k=reload'
    kill -HUP "$nginx_pid"
    eventually 'the old workers to wind down' has_logged 2 'gracefully shutting down'
    end_hold '200x10 429x20'
    eventually 'the old workers to exit' worker_exits 2
    has_left 990 '/left?k=reload' || fail 'the old workers dropped their refunds'
    stop_nginx
}

has_served() {
    [ "$(wc -l <"$scratch/access.log")" -ge "$1" ]
}

# A reload closes idle connections just as a client may use them, so the access log is what counts.
reloads_under_load_keep_the_count_exact() {
    start
    : >"$scratch/access.log"
    touch "$scratch/go"
    while [ -e "$scratch/go" ]; do burst 200 '/many?k=load' -b "$ada"; done >/dev/null &
    client=$!
    for round in 1 2 3 4; do
        eventually 'more requests' has_served $((round * 200))
        kill -HUP "$nginx_pid"
        eventually 'the old workers to exit' worker_exits $((round * 2))
    done
    eventually 'more requests than the limit' has_served 1200
    rm "$scratch/go"
    wait "$client"
    stop_nginx
    same 'the statuses' "$(tally <"$scratch/access.log")" \
        "200x1000 429x$(($(wc -l <"$scratch/access.log") - 1000))"
}

a_bad_reload_leaves_the_old_configuration_working() {
    start
    echo 'patterns_limit undefined;' >>"$scratch/http.conf"
    write_configuration
    kill -HUP "$nginx_pid"
    eventually 'the refusal' has_logged 1 'no patterns_limit_zone defines'
    same 'the statuses' "$(burst 30 '/ten?k=kept' -b "$ada")" '200x10 429x20'
    : >"$nginx_log"
    stop_nginx
}

a_graceful_shutdown_finishes_the_checks() {
    start
    hold 30 '/ten?k=quit'
    kill -QUIT "$nginx_pid"
    eventually 'the workers to wind down' has_logged 2 'gracefully shutting down'
    end_hold '200x10 429x20'
    eventually 'the workers to exit' worker_exits 2
    await_nginx
}

# exits_on SIGNAL: without any answer from Redis.
exits_on() {
    kill "-$1" "$nginx_pid"
    eventually 'the workers to exit' worker_exits 2
    await_nginx
}

checks_of_clients_that_left_do_not_delay_a_shutdown() {
    start
    freeze_redis
    disconnect "$site/ten?k=left" --parallel-immediate
    exits_on QUIT
    thaw_redis
}

worker_shutdown_timeout_ends_the_checks() {
    main_directives='worker_shutdown_timeout 100ms;'
    start
    main_directives=
    hold 30 '/ten?k=timeout'
    exits_on QUIT
    end_hold 000x30
}

a_fast_shutdown_does_not_wait() {
    start
    hold 30 '/ten?k=term'
    exits_on TERM
    end_hold 000x30
}

run_tests a_worker_serves_others_while_checks_wait clients_may_disconnect_during_a_check \
    a_request_may_outlive_its_client \
    old_workers_finish_their_checks_after_a_reload reloads_under_load_keep_the_count_exact \
    a_bad_reload_leaves_the_old_configuration_working a_graceful_shutdown_finishes_the_checks \
    checks_of_clients_that_left_do_not_delay_a_shutdown worker_shutdown_timeout_ends_the_checks \
    a_fast_shutdown_does_not_wait
