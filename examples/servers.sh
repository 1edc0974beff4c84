# shellcheck shell=sh
# Private servers for the demo and the shell tests. Source this file; on exit it stops what it
# started and removes $scratch.

scratch=$(mktemp -d)
redis_pid=
webapp_pid=

# A unix socket cannot collide with a server that is already running.
export REDIS_URL="unix://$scratch/redis.sock"

fail() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# await_line PID LOG PATTERN: waits until the process has logged the pattern.
await_line() {
    tries=1200
    until grep -qi "$3" "$2"; do
        tries=$((tries - 1))
        if [ $tries = 0 ] || ! kill -0 "$1" 2>/dev/null; then
            fail "a server did not start: $(cat "$2")"
        fi
        sleep 0.05
    done
}

start_redis() {
    : >"$scratch/redis.log"
    "${REDIS_SERVER:-redis-server}" --port 0 --unixsocket "$scratch/redis.sock" --dir "$scratch" \
        --save '' >>"$scratch/redis.log" 2>&1 &
    redis_pid=$!
    await_line $redis_pid "$scratch/redis.log" 'ready to accept connections'
}

# start_webapp PROGRAM [OPTION...]: starts the backend on a free port and sets $site.
start_webapp() {
    : >"$scratch/webapp.log"
    "$@" --port 0 >>"$scratch/webapp.log" 2>&1 &
    webapp_pid=$!
    await_line $webapp_pid "$scratch/webapp.log" '^Listening on .*/$'
    site=$(sed -n 's|^Listening on \(.*\)/$|\1|p' "$scratch/webapp.log")
}

# fetch USER PATH [CURL_OPTION...]: asks the backend with that user's cookies; sets $code and $body.
# shellcheck disable=SC2034
fetch() {
    jar=$scratch/$1.cookies url=$site$2
    shift 2
    code=$(curl -q --silent --show-error --globoff --noproxy '*' --max-time 60 \
        --cookie "$jar" --cookie-jar "$jar" --dump-header "$scratch/headers" \
        --output "$scratch/body" --write-out '%{http_code}' "$@" "$url")
    body=$(cat "$scratch/body")
}

# header NAME: prints that header of the last response.
header() {
    tr -d '\r' <"$scratch/headers" | sed -n "s/^$1: //p"
}

# stop PID: ends the process, if there is one, and returns its exit status.
stop() {
    [ -n "$1" ] || return 0
    kill "$1" 2>/dev/null || :
    wait "$1"
}

stop_redis() {
    stop "$redis_pid" || :
    redis_pid=
}

stop_webapp() {
    pid=$webapp_pid webapp_pid=
    stop "$pid" || fail "the backend did not exit cleanly: $(cat "$scratch/webapp.log")"
}

clean_up() {
    stop "$webapp_pid" || :
    stop_redis
    rm -rf "$scratch"
}

trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM
