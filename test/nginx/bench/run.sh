#!/bin/sh
# Compares the module with lua-resty-redis under wrk: run.sh UNPACKED_PACKAGES
# Both run in the same nginx worker against the same Redis, in rounds that take turns.
set -eu
# shellcheck source=examples/servers.sh
. examples/servers.sh
# shellcheck source=examples/nginx/servers.sh
. examples/nginx/servers.sh

packages=$1
rounds=7 seconds=4
[ -z "${QUICK:-}" ] || rounds=1 seconds=1

for directory in "$packages"/lib/*-linux-* "$packages"/usr/lib/*-linux-*; do
    export LD_LIBRARY_PATH="$directory${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done

start_tcp_redis
workers=1
main_directives="load_module $packages/usr/lib/nginx/modules/ndk_http_module.so;
load_module $packages/usr/lib/nginx/modules/ngx_http_lua_module.so;"
start_nginx <<END
patterns_server @REDIS_URL@;
patterns_limit_zone module key=\$arg_k limit=1000000000 window=1h algorithm=fixed_window;
lua_package_path "$packages/usr/share/lua/5.1/?.lua;$PWD/test/nginx/bench/?.lua;;";
init_by_lua_block { require "limit" }
server {
    listen 127.0.0.1:@PORT@;
    keepalive_requests 1000000000;
    error_log $nginx_log warn;
    location = /none   { empty_gif; }
    location = /module { patterns_limit module; empty_gif; }
    location = /lua    { access_by_lua_block { require("limit")($redis_port, 1e9, 3600) } empty_gif; }
}
END

redis_seconds() {
    redis info cpu | awk -F: '/^used_cpu_(sys|user):/ { sum += $2 } END { printf "%.6f", sum }'
}

worker_seconds() {
    worker=$(sed -n 's/.*start worker process \([0-9]\)/\1/p' "$nginx_log")
    awk -v hz="$(getconf CLK_TCK)" '{ print ($14 + $15) / hz }' "/proc/$worker/stat"
}

# measure LOCATION SECONDS: prints requests a second, and the microseconds of processor time that
# Redis and the worker spent on each.
measure() {
    redis_before=$(redis_seconds) worker_before=$(worker_seconds)
    "$packages/usr/bin/wrk" --threads 1 --connections 128 --duration "$2" \
        --script test/nginx/bench/requests.lua "$site/$1" >"$scratch/wrk.log"
    result=$(sed -n 's/^result \(.*\) 0$/\1/p' "$scratch/wrk.log")
    [ -n "$result" ] || fail "requests failed: $(cat "$scratch/wrk.log")"
    echo "$result $redis_before $(redis_seconds) $worker_before $(worker_seconds)" |
        awk '{ print $1 / $2 * 1e6, ($4 - $3) / $1 * 1e6, ($6 - $5) / $1 * 1e6 }'
}

# summary FORMAT EXPRESSION: prints its median over the rounds, and its range.
summary() {
    awk "{ print $2 }" "$scratch/rounds" | sort -g | awk -v f="$1" '
        { all[NR] = $1 } END { printf f " (" f " to " f ")", all[int((NR + 1) / 2)], all[1], all[NR] }'
}

echo "Load average before: $(cut -d ' ' -f 1 /proc/loadavg), on $(nproc) cores"
for location in lua module; do
    measure $location 1 >/dev/null
    [ -n "$(redis keys "$location:*9*" | head -n 1)" ] || fail "/$location counted nothing"
done
for _ in $(seq $rounds); do
    lua=$(measure lua $seconds)
    module=$(measure module $seconds)
    none=$(measure none 1)
    echo "$lua $module $none"
done >"$scratch/rounds"
stop_nginx

# shellcheck disable=SC2016 # These are awk's fields.
{
    echo "Medians and ranges of $rounds rounds of $seconds s, with 128 connections and one worker"
    printf '%-17s%-29s%-24s%s\n' '' 'Requests a second' 'Redis, us a request' 'nginx, us a request' \
        lua-resty-redis "$(summary %.0f '$1')" "$(summary %.1f '$2')" "$(summary %.1f '$3')" \
        'The module' "$(summary %.0f '$4')" "$(summary %.1f '$5')" "$(summary %.1f '$6')" \
        Ratio "$(summary %.2f '$4 / $1')" "$(summary %.2f '$5 / $2')" "$(summary %.2f '$6 / $3')" \
        'No limit at all' "$(summary %.0f '$7')" '' "$(summary %.1f '$9')"
}
