#!/bin/sh
# Tests the ways to reach Redis: with a password, through TLS, and as a cluster.
# shellcheck disable=SC2016 # The variables in quotes are nginx's.
set -eu
# shellcheck source=test/nginx/support.sh
. test/nginx/support.sh

# start SERVER_ARGUMENTS
start() {
    start_site "patterns_server $1 timeout=30s;"'
patterns_limit_zone user     key=$arg_k limit=10 window=1d outage=allow;
patterns_limit_zone daily    key=$arg_k limit=500 window=2d;
patterns_limit_zone sharded  key=$arg_k limit=500 window=1d shards=4;
patterns_limit_zone member   key=$arg_k limit=500 window=1d group=g;
patterns_limit_zone everyone key=all limit=500 window=1d group=g;
patterns_limit_zone adopted  key=$arg_k limit=500 window=9000d algorithm=fixed_window
                             key_template=rate:<subject>:<window>;
patterns_limit_zone site     key=all limit=500 window=1d;' <<'END'
    patterns_limit_headers x;
    location /user { patterns_limit user; empty_gif; }
    location /left { patterns_limit everyone cost=0; patterns_limit site cost=0; empty_gif; }
    location /all {
        patterns_limit user;
        patterns_limit member;
        patterns_limit sharded;
        patterns_limit site;
        patterns_limit everyone;
        patterns_limit daily;
        patterns_limit adopted;
        empty_gif;
    }
END
}

# admits_the_limit SERVER_ARGUMENTS
admits_the_limit() {
    start "$1"
    same "$1" "$(burst 40 "/user?k=$(date +%s%N)")" '200x10 429x30'
    stop_nginx
    same 'lines with the password' "$(logged hunter2)" 0
}

a_password_comes_from_the_url_or_a_file() {
    start_tcp_redis --requirepass hunter2
    (umask 077 && echo hunter2 >"$scratch/password")
    admits_the_limit "redis://:hunter2@localhost:$redis_port"
    admits_the_limit '@REDIS_URL@ username=default password_file=password'
}

a_wrong_password_is_logged_at_the_start_and_admits_nobody() {
    start "redis://:not-hunter2@127.0.0.1:$redis_port"
    eventually 'the cause' has_logged 2 PAT_EAUTH
    same 'the statuses' "$(burst 40 '/user?k=wrong')" 500x40
    stop_nginx
    same 'lines with the password' "$(logged hunter2)" 0
    stop_redis
}

# If root runs the tests, the workers cannot read these files.
the_master_reads_the_tls_files() {
    make_certificate redis
    make_certificate client
    start_tcp_redis --tls-port @SECOND_PORT@ --tls-cert-file "$scratch/redis.pem" \
        --tls-key-file "$scratch/redis.key" --tls-ca-cert-file "$scratch/client.pem"
    url="rediss://127.0.0.1:$((redis_port + 1)) tls_cert_file=client.pem tls_key_file=client.key"
    admits_the_limit "$url tls_ca_file=redis.pem"
    admits_the_limit "$url tls_verify=off"
    start "$url tls_ca_file=site.pem"
    expect 500 '/user?k=impostor'
    stop_nginx
    stop_redis
}

cluster_is_up() {
    redis cluster info | grep -q cluster_state:ok
}

# One node refuses a script that spans slots, just as many do.
any_limits_combine_on_a_cluster() {
    start_tcp_redis --cluster-enabled yes --cluster-port @SECOND_PORT@
    redis cluster addslotsrange 0 16383 >/dev/null
    eventually 'the cluster' cluster_is_up
    start @REDIS_URL@
    same 'the statuses' "$(burst 100 '/all?k=cluster')" '200x10 429x90'
    eventually 'the refunds' has_left 490 /left
    stop_nginx
    same 'the adopted counter' "$(redis get "$(redis keys 'rate:cluster:*')")" 10
}

run_tests a_password_comes_from_the_url_or_a_file \
    a_wrong_password_is_logged_at_the_start_and_admits_nobody the_master_reads_the_tls_files \
    any_limits_combine_on_a_cluster
