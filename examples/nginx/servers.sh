# shellcheck shell=sh
# A private nginx and Redis on loopback, for the module's demo, tests and benchmark. Source this
# file after examples/servers.sh, with NGINX_PROGRAM and NGINX_MODULE set.
# shellcheck disable=SC2154 # examples/servers.sh sets $scratch.

nginx_pid=
workers=2
main_directives= # What nginx.conf holds besides its http block.
nginx_log=$scratch/error.log

# Workers that root starts run as nobody.
chmod 711 "$scratch"

# The first of four ports, below those that the kernel hands out.
random_port() {
    echo $((10000 + $(od -An -N2 -tu2 /dev/urandom) % 5000 * 4))
}

# came_up PID LOG PATTERN: waits until the server logs the pattern. False if its port is taken.
came_up() {
    await_line "$1" "$2" "$3\|address already in use"
    if grep -qi 'address already in use' "$2"; then
        kill -KILL "$1" 2>/dev/null || :
        wait "$1" 2>/dev/null || :
        return 1
    fi
}

# start_tcp_redis [OPTION...]: sets $redis_port and REDIS_URL. An option may hold @PORT@, or
# @SECOND_PORT@ for one more.
# shellcheck disable=SC2120 # The options are optional.
start_tcp_redis() {
    while :; do
        redis_port=$(random_port)
        if run_redis "$@"; then return; fi
    done
}

# run_redis [OPTION...]: the same on the port that it had.
run_redis() {
    for option; do
        shift
        set -- "$@" "$(echo "$option" | sed "s/@PORT@/$redis_port/; s/@SECOND_PORT@/$((redis_port + 1))/")"
    done
    REDIS_URL=redis://127.0.0.1:$redis_port
    : >"$scratch/redis.log"
    "${REDIS_SERVER:-redis-server}" --bind 127.0.0.1 --port "$redis_port" --dir "$scratch" \
        --unixsocket "$scratch/redis.sock" --save '' "$@" >>"$scratch/redis.log" 2>&1 &
    redis_pid=$!
    came_up $redis_pid "$scratch/redis.log" 'ready to accept connections'
}

# redis COMMAND...
redis() {
    "$(command -v redis-cli || command -v valkey-cli)" -s "$scratch/redis.sock" "$@"
}

# write_configuration: makes nginx.conf, with $scratch/http.conf as its http block.
write_configuration() {
    {
        cat <<END
load_module $NGINX_MODULE;
$main_directives
daemon off;
pid $scratch/nginx.pid;
error_log $nginx_log info;
worker_processes $workers;
events { worker_connections 900; }
http {
    access_log off;
END
        for kind in client_body proxy fastcgi uwsgi scgi; do
            echo "    ${kind}_temp_path $scratch/$kind;"
        done
        sed "s|@REDIS_URL@|$REDIS_URL|g; s|@SCRATCH@|$scratch|g; s|@PORT@|$port|g
            s|@UPSTREAM_PORT@|$((port + 1))|g; s|@TLS_PORT@|$((port + 2))|g" "$scratch/http.conf"
        echo '}'
    } >"$scratch/nginx.conf"
}

# exec_nginx [OPTION...]: becomes nginx. A module built with AddressSanitizer needs its runtime
# loaded first. nginx itself does not free all its memory, so leaks are not reported.
# shellcheck disable=SC2120 # The options are optional.
exec_nginx() {
    runtime=$(ldd "$NGINX_MODULE" | awk '/libasan/ { print $3 }')
    LD_PRELOAD=$runtime ASAN_OPTIONS=${ASAN_OPTIONS:-detect_leaks=0} \
        exec "$NGINX_PROGRAM" -p "$scratch" -c "$scratch/nginx.conf" -e "$nginx_log" "$@"
}

# start_nginx: reads the inside of the http block from standard input, and sets $site.
# shellcheck disable=SC2034
start_nginx() {
    cat >"$scratch/http.conf"
    while :; do
        port=$(random_port)
        write_configuration
        : >"$nginx_log"
        exec_nginx 2>>"$nginx_log" &
        nginx_pid=$!
        if came_up $nginx_pid "$nginx_log" 'start worker process [0-9]'; then break; fi
    done
    site=http://127.0.0.1:$port
}

# await_nginx: waits for it to exit, and fails if it or a worker came to harm.
await_nginx() {
    pid=$nginx_pid nginx_pid=
    wait "$pid" || fail "nginx did not exit cleanly: $(tail -n 40 "$nginx_log")"
    if grep -A 40 '\[alert\]\|\[crit\]\|\[emerg\]\|Sanitizer\|runtime error' "$nginx_log" >&2; then
        fail 'nginx logged the trouble above'
    fi
}

stop_nginx() {
    kill -QUIT "$nginx_pid"
    await_nginx
}

clean_up_nginx() {
    [ -z "$redis_pid" ] || kill -CONT "$redis_pid" 2>/dev/null || :
    stop "$nginx_pid" || :
    clean_up
}

trap clean_up_nginx EXIT
