#!/bin/sh
# Tests that `nginx -t` refuses each kind of bad configuration with its cause. No Redis is running.
# shellcheck disable=SC2016 # The variables in quotes are nginx's.
set -eu
# shellcheck source=test/nginx/support.sh
. test/nginx/support.sh

port=$(random_port)
server='patterns_server @REDIS_URL@;'
zone='patterns_limit_zone z key=$uri limit=5 window=1s'
store='patterns_session_store s'

# try HTTP_DIRECTIVES: sets $output, and is true if nginx accepts them.
try() {
    echo "$1" >"$scratch/http.conf"
    write_configuration
    output=$( (exec_nginx -t) 2>&1)
}

accepted() {
    try "$1" || fail "nginx refused '$1': $output"
}

# refused CAUSE HTTP_DIRECTIVES
refused() {
    if try "$2"; then fail "nginx accepted: $2"; fi
    contains "$2" "$output" "$1"
    contains "$2" "$output" 'test failed'
}

# in_location DIRECTIVES: prints a valid configuration around them.
in_location() {
    echo "$server $zone; $store; server { listen unix:@SCRATCH@/site.sock; location / { $1 } }"
}

good_configurations_pass() {
    accepted ''
    accepted "patterns_limit z; patterns_session s required; $zone; $store; $server"
    accepted "$server $zone algorithm=token_bucket burst=9 outage=allow policy=p shards=16 blocks=on
        block=forever deny_cache=100;"
    accepted "$server $store idle=off absolute=30d refresh_percent=off jitter_percent=10 rotate=1h
        grace=30s cookie=id cookie_path=/app cookie_domain=example.com cookie_max_age=30d
        cookie_same_site=strict cookie_secure=on cookie_http_only=off;"
    accepted "$server $store absolute=off jitter_percent=off rotate=off grace=off;"
    accepted "$(in_location 'patterns_limit z cost=5; patterns_limit_headers x draft_10;')"
}

a_bad_server_is_refused() {
    refused 'need a patterns_server' "$zone;"
    refused 'need a patterns_server' "$store;"
    refused 'is duplicate' "$server $server"
    refused 'bad URL' 'patterns_server http://127.0.0.1;'
    refused '"timeout" must be a time above zero' 'patterns_server @REDIS_URL@ timeout=0;'
    refused '"tiemout" is not a parameter' 'patterns_server @REDIS_URL@ tiemout=1s;'
    refused 'No such file' 'patterns_server @REDIS_URL@ password_file=missing;'
    echo >"$scratch/blank"
    refused 'password file is empty' 'patterns_server @REDIS_URL@ password_file=blank;'
    refused 'not a regular file' 'patterns_server @REDIS_URL@ password_file=www;'
    refused 'need a URL with TLS' 'patterns_server @REDIS_URL@ tls_ca_file=site.pem;'
    refused 'www/page' 'patterns_server rediss://127.0.0.1 tls_ca_file=www/page;'
    refused 'not allowed here' "server { $server }"
}

a_bad_zone_is_refused() {
    refused '"key" is missing' "$server patterns_limit_zone z limit=5 window=1s;"
    refused '"limit" is missing' "$server patterns_limit_zone z key=k window=1s;"
    refused '"window" is missing' "$server patterns_limit_zone z key=k limit=5;"
    refused '"key" has no value' "$server patterns_limit_zone z key= limit=5 window=1s;"
    refused 'unknown "typo" variable' "$server"' patterns_limit_zone z key=$typo limit=5 window=1s;'
    refused 'a name must come first' "$server patterns_limit_zone key=k limit=5 window=1s;"
    refused 'a name must come first' "$server patterns_limit_zone off key=k limit=5 window=1s;"
    refused 'name' "$server patterns_limit_zone 'a{b}' key=k limit=5 window=1s;"
    for limit in -1 5r/s 1.5 1000000000000001 99999999999999999999; do
        refused '"limit" must be a whole number from 0' \
            "$server patterns_limit_zone z key=k limit=$limit window=1s;"
    done
    refused '"window" must be a time' "$server patterns_limit_zone z key=k limit=5 window=soon;"
    refused '"limit" is given twice' "$server $zone limit=6;"
    refused 'argument 5 is not of the form name=value' "$server $zone nodelay;"
    refused '"sliding_counter" or "token_bucket"' "$server $zone algorithm=leaky;"
    refused '"outage" must be "deny", "allow" or "fallback"' "$server $zone outage=open;"
    refused 'need outage=fallback' "$server $zone fallback_limit=2;"
    refused 'not both' "$server $zone period=daily algorithm=fixed_window;"
    refused 'need algorithm=fixed_window' "$server patterns_limit_zone z key=k limit=5 period=daily;"
    refused '"time_zone" needs "period"' "$server $zone time_zone=local;"
    for offset in 5 +5:30 +05:60 UTC; do
        refused '"time_zone" must be an offset' "$server $zone time_zone=$offset;"
    done
    refused 'needs algorithm=token_bucket' "$server $zone burst=9;"
    refused 'cannot have shards' "$server $zone group=g shards=4;"
    refused '"z" is already defined' "$server $zone; $zone;"
}

a_bad_limit_is_refused() {
    refused "no patterns_limit_zone defines \"y\", which is used in $scratch/nginx.conf:" \
        "$(in_location 'patterns_limit y;')"
    refused '"z" is given twice' "$(in_location 'patterns_limit z; patterns_limit z;')"
    refused 'must stand alone' "$(in_location 'patterns_limit z; patterns_limit off;')"
    refused 'must stand alone' "$(in_location 'patterns_limit off; patterns_limit z;')"
    refused 'can never fit in "z", which holds 5' "$(in_location 'patterns_limit z cost=6;')"
    refused 'at most 16 limits' "$(in_location "$(seq -f 'patterns_limit z%g;' 17)")"
    refused 'between 400 and 599' "$(in_location 'patterns_limit_status 200;')"
    refused 'give "draft_10", "x" or both' "$(in_location 'patterns_limit_headers on;')"
    refused 'give "draft_10", "x" or both' "$(in_location 'patterns_limit_headers x off;')"
}

a_bad_session_is_refused() {
    refused 'no patterns_session_store defines "t"' "$(in_location 'patterns_session t required;')"
    refused '"required" or "optional"' "$(in_location 'patterns_session s;')"
    refused '"required" or "optional"' "$(in_location 'patterns_session s requierd;')"
    refused 'must stand alone' "$(in_location 'patterns_session off required;')"
    refused 'is duplicate' "$(in_location 'patterns_session s required; patterns_session off;')"
    refused '"s" is already defined' "$server $store; $store;"
    refused 'idle_ms' "$server $store idle=off absolute=off;"
    refused 'refresh_percent' "$server $store refresh_percent=101;"
    refused '__Host- cookie must be Secure' "$server $store cookie=__Host-id cookie_secure=off;"
    refused 'a variable must come first' 'patterns_session_field role role;'
}

the_variables_cannot_be_assigned() {
    field='patterns_session_field $role role;'
    refused 'duplicate "patterns_user" variable' "$(in_location 'set $patterns_user $arg_user;')"
    refused 'duplicate "role" variable' "$field $(in_location 'set $role $arg_role;')"
    refused 'duplicate "role" variable' "$(in_location 'set $role $arg_role;') $field"
    refused 'duplicate "role" variable' "$field $field"
}

a_refusal_does_not_repeat_a_password() {
    for directive in 'redis://:hunter2@127.0.0.1:port' 'rdis://:hunter2@127.0.0.1' \
        '@REDIS_URL@ password=hunter2' '@REDIS_URL@ hunter2' 'redis://:a hunter2@127.0.0.1/?db=1'; do
        refused patterns_server "patterns_server $directive;"
        case $output in *hunter2*) fail "the password is in: $output" ;; esac
    done
}

run_tests good_configurations_pass a_bad_server_is_refused a_bad_zone_is_refused \
    a_bad_limit_is_refused a_bad_session_is_refused the_variables_cannot_be_assigned \
    a_refusal_does_not_repeat_a_password
