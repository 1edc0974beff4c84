# shellcheck shell=sh
# What the module's tests share. `make check-nginx` runs them from the top of the tree.
# shellcheck disable=SC2154 # The sourced files set $scratch, $site and the rest.

# shellcheck source=test/shell.sh
. test/shell.sh
# shellcheck source=examples/nginx/servers.sh
. examples/nginx/servers.sh

mkdir "$scratch/www"
echo page >"$scratch/www/page"
chmod -R a+rX "$scratch/www"

# make_certificate NAME: writes $scratch/NAME.pem and NAME.key, which only this user can read.
make_certificate() {
    (umask 077 && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
        -subj "/CN=$1" -addext subjectAltName=IP:127.0.0.1 \
        -keyout "$scratch/$1.key" -out "$scratch/$1.pem" 2>/dev/null)
}

make_certificate site

# site_configuration HTTP_DIRECTIVES: prints an http block, with standard input inside its server.
# Each response tells its worker and the module's variables, and proxy_pass http://app echoes the
# headers that reached the upstream.
site_configuration() {
    cat <<END
$1
upstream app { server 127.0.0.1:@UPSTREAM_PORT@; }
log_format results '\$status \$patterns_limit_status \$request_uri';
server {
    listen 127.0.0.1:@UPSTREAM_PORT@;
    client_max_body_size 0;
    location = /status { stub_status; }
    location / { return 200 "user=\$http_x_user role=\$http_x_role evil=\$http_x_evil"; }
    location /accel { add_header X-Accel-Redirect \$arg_to; return 200; }
    location /post { access_log @SCRATCH@/posts.log; return 200; }
    location /logout { add_header Set-Cookie "session=; Max-Age=0"; return 200; }
}
server {
    listen 127.0.0.1:@PORT@ reuseport;
    listen 127.0.0.1:@TLS_PORT@ reuseport ssl http2;
    ssl_certificate @SCRATCH@/site.pem;
    ssl_certificate_key @SCRATCH@/site.key;
    root @SCRATCH@/www;
    access_log @SCRATCH@/access.log results;
    add_header Worker \$pid always;
    add_header Limit-Status \$patterns_limit_status always;
    add_header Rejected-By \$patterns_rejected_by always;
    add_header Session-Status \$patterns_session_status always;
$(cat)
}
END
}

# start_site HTTP_DIRECTIVES: starts nginx with that configuration.
start_site() {
    site_configuration "$1" >"$scratch/site.conf"
    : >"$scratch/access.log"
    start_nginx <"$scratch/site.conf"
    tls_site=https://127.0.0.1:$((port + 2))
}

# expect STATUS PATH [CURL_OPTION...]: makes a request, with no cookies but those given.
expect() {
    expected=$1
    shift
    rm -f "$scratch/guest.cookies"
    fetch guest "$@"
    same "the status of $1" "$code" "$expected"
}

# has_header NAME VALUE: of the last response. An empty value means that it is absent.
has_header() {
    same "the header $1" "$(header "$1")" "$2"
}

ask() {
    curl -q --silent --noproxy '*' --max-time 60 --cacert "$scratch/site.pem" "$@"
}

# burst COUNT PATH [CURL_OPTION...]: makes that many requests, 40 at a time, and prints a tally such
# as "200x5 429x3". PATH has a query. $scratch/burst lists each status, worker and HTTP version.
burst() {
    burst_at "$site" "$@" --parallel-immediate
}

# The same as streams of HTTP/2.
burst_http2() {
    burst_at "$tls_site" "$@" --http2
}

burst_at() {
    url="$1$3&n=[1-$2]"
    shift 3
    ask --parallel --parallel-max 40 --no-progress-meter --output /dev/null \
        --write-out '%{http_code} %header{worker} %{http_version}\n' "$@" "$url" |
        tee "$scratch/burst" | tally
}

# tally: counts the first words of the lines of standard input.
tally() {
    cut -d ' ' -f 1 | sort | uniq -c | awk '{ printf "%s%sx%s", (NR > 1 ? " " : ""), $2, $1 }'
}

# eventually WHAT COMMAND...: waits until the command succeeds.
eventually() {
    awaited=$1 tries=1200
    shift
    until "$@"; do
        tries=$((tries - 1))
        [ $tries -gt 0 ] || fail "waited in vain for $awaited: $(tail -n 20 "$nginx_log")"
        sleep 0.05
    done
}

# logged PATTERN: prints how many lines of the error log match.
logged() {
    grep -c "$1" "$nginx_log" || :
}

# has_logged COUNT PATTERN: whether at least that many do.
has_logged() {
    [ "$(logged "$2")" -ge "$1" ]
}

# are_waiting COUNT: whether nginx is working on that many requests, besides this one.
are_waiting() {
    ask "http://127.0.0.1:$((port + 1))/status" | grep -q "Writing: $(($1 + 1)) "
}

# has_left COUNT PATH: whether a location with cost=0 and the x headers shows that much left.
has_left() {
    fetch guest "$2"
    [ "$(header X-RateLimit-Remaining)" = "$1" ]
}

# log_in STORE USER [ROLE]: prints the cookie of a new session.
log_in() {
    printf session=
    printf %s "${3:-}" | "$NGINX_LOGIN" "$1" "$2" role
}

freeze_redis() {
    kill -STOP "$redis_pid"
}

thaw_redis() {
    kill -CONT "$redis_pid"
}
