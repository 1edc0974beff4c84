#!/bin/sh
# Tests that a request is charged once, whatever internal redirects and subrequests it makes.
# shellcheck disable=SC2016 # The variables in quotes are nginx's.
set -eu
# shellcheck source=test/nginx/support.sh
. test/nginx/support.sh

mkdir "$scratch/www/directory"
echo index >"$scratch/www/directory/index.html"
echo '<!--# include virtual="/page" --><!--# include virtual="/app" -->' >"$scratch/www/ssi.html"
chmod -R a+rX "$scratch/www"

start_tcp_redis
start_site '
patterns_server @REDIS_URL@ timeout=30s;
patterns_limit_zone ten key=$http_key limit=10 window=1d;
patterns_limit_zone one key=$http_key limit=1 window=1d;
patterns_limit_zone pages key=$http_key limit=99 window=1d;' <<'END'
    patterns_limit ten;
    patterns_limit_headers x;
    location /left      { patterns_limit ten cost=0; empty_gif; }
    location /app       { proxy_pass http://app; }
    location @app       { proxy_pass http://app; }
    location /rewrite   { rewrite ^ /page last; }
    location /try_files { try_files /missing /page; }
    location /named     { try_files /missing @app; }
    location /error     { error_page 404 = /page; }
    location /accel     { proxy_pass http://app; }
    location /ssi.html  { ssi on; }
    location /auth      { auth_request /app; try_files /missing /page; }
    location /mirror    { mirror /app; mirror /page; try_files /missing @app; }
    location /mirrored  { mirror /app; try_files /missing @stricter; }

    location /stricter  { try_files /missing @stricter; }
    location @stricter  { patterns_limit ten; patterns_limit one; proxy_pass http://app; }
    location /unlimited { patterns_limit off; try_files /missing /page; }
    location /sorry     { patterns_limit one; error_page 429 /apology; empty_gif; }
    location /apology   { patterns_limit one; patterns_limit pages; try_files /page =500; }
END

# charged_once PATH BODY
charged_once() {
    expect 200 "$1" -H "Key: $1"
    same "the body of $1" "$body" "$2"
    has_header X-RateLimit-Remaining 9
    expect 200 /left -H "Key: $1"
    has_header X-RateLimit-Remaining 9
}

from_app='user= role= evil='

internal_redirects_are_charged_once() {
    charged_once /rewrite page
    charged_once /try_files page
    charged_once /named "$from_app"
    charged_once /error page
    charged_once /directory/ index
    charged_once '/accel?to=/page' page
    charged_once /unlimited page
}

subrequests_are_not_charged() {
    charged_once /ssi.html "page
$from_app"
    charged_once /auth page
    charged_once /mirror "$from_app"
}

exactly_the_limit_passes_through_them() {
    for path in /named /ssi.html /auth /mirror; do
        same $path "$(burst 60 "$path?" -H "Key: burst$path")" '200x10 429x50'
        same "$path on HTTP/2" "$(burst_http2 60 "$path?" -H "Key: http2$path")" '200x10 429x50'
    done
}

a_later_location_adds_its_own_limits() {
    for path in /stricter /mirrored; do
        expect 200 $path -H "Key: $path"
        has_header X-RateLimit-Limit 1
        expect 429 $path -H "Key: $path"
        expect 200 /left -H "Key: $path"
        has_header X-RateLimit-Remaining 8
    done
}

an_error_page_is_served_with_the_headers_of_the_rejection() {
    expect 200 /sorry -H 'Key: sorry'
    expect 429 /sorry -H 'Key: sorry'
    same 'the body' "$body" page
    has_header Limit-Status REJECTED
    has_header X-RateLimit-Limit 1
    same 'the Retry-After headers' "$(header Retry-After | wc -l)" 1
}

run_tests internal_redirects_are_charged_once subrequests_are_not_charged \
    exactly_the_limit_passes_through_them a_later_location_adds_its_own_limits \
    an_error_page_is_served_with_the_headers_of_the_rejection
stop_nginx
