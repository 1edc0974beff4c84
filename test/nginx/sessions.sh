#!/bin/sh
# Tests sessions: logins, the variables, the cookie, and limits that are keyed by a session.
# shellcheck disable=SC2016 # The variables in quotes are nginx's.
set -eu
# shellcheck source=test/nginx/support.sh
. test/nginx/support.sh

echo '<!--# include virtual="/private" -->' >"$scratch/www/ssi.html"
chmod a+r "$scratch/www/ssi.html"

start_tcp_redis
start_site '
patterns_server @REDIS_URL@ timeout=30s;
patterns_session_store users cookie=session;
patterns_session_store staff cookie=session;
patterns_session_store rotating cookie=session rotate=1ms grace=1h cookie_max_age=1d;
patterns_session_store brief cookie=session idle=1h refresh_percent=off jitter_percent=off;
patterns_session_store strict cookie=session strict_logout=on;
patterns_session_store moved cookie=session import_template=old:<subject> import_user_field=id
                       max_per_user=1 keep_oldest=on max_bytes=20;
patterns_session_field $role role;
map $role $free_user { free $patterns_user; }
patterns_limit_zone user    key=$patterns_user limit=5 window=1d;
patterns_limit_zone free    key=$free_user limit=2 window=1d;
patterns_limit_zone one     key=$arg_k limit=1 window=1d;
patterns_limit_zone plenty  key=$arg_k limit=1000 window=1d;
patterns_limit_zone address key=$patterns_address limit=1000 window=1d;' <<'END'
    patterns_session users optional;
    proxy_set_header X-User $patterns_user;
    proxy_set_header X-Role $role;
    location /        { proxy_pass http://app; }
    location /off     { patterns_session off; proxy_pass http://app; }
    location /brief   { patterns_session brief required; proxy_pass http://app; }
    location /staff   { patterns_session staff required; proxy_pass http://app; }
    location /strict  { patterns_session strict required; proxy_pass http://app; }
    location /moved   { patterns_session moved required; proxy_pass http://app; }
    location /private {
        patterns_session users required;
        proxy_pass http://app;
        location /private/inherits { proxy_pass http://app; }
        location /private/public   { patterns_session users optional; proxy_pass http://app; }
    }
    location /echo {
        add_header Role $role;
        add_header Token $patterns_csrf_token;
        add_header Handle $patterns_session_handle;
        empty_gif;
    }
    location /early      { set $early $patterns_user; proxy_pass http://app; }
    location /to_private { try_files /missing /private; }
    location /to_staff   { patterns_session users required; try_files /missing /staff; }
    location /to_login   { patterns_session users required; error_page 401 = @login; empty_gif; }
    location @login      { return 302 /login; }
    location /ssi.html   { ssi on; }
    location /auth       { auth_request /private; empty_gif; }
    location /auth_staff { auth_request /staff; empty_gif; }
    location /office     { patterns_session users required; satisfy any; allow 127.0.0.1; empty_gif; }
    location /remote     { patterns_session users required; satisfy any; deny all; empty_gif; }
    location /closed     { patterns_session users required; deny all; empty_gif; }

    location /rotating {
        patterns_session rotating required;
        patterns_limit one;
        try_files /missing @rotating;
    }
    location @rotating { patterns_session rotating required; proxy_pass http://app; }
    location /logout   { patterns_session rotating required; proxy_pass http://app; }

    location /per_user { patterns_limit free; patterns_limit user; empty_gif; }
    location /guarded  { patterns_session users required; patterns_limit one; empty_gif; }
    location /together { patterns_limit plenty; patterns_limit address; try_files /missing /page; }
    location /page     { patterns_limit plenty; }
END

ada=$(log_in users ada admin)

a_login_reaches_the_upstream() {
    expect 200 /private -b "$ada"
    same 'the body' "$body" 'user=ada role=admin evil='
    has_header Session-Status USER
    has_header Set-Cookie ''
    expect 200 /early -b "$ada"
    same 'a variable that was read too early' "$body" 'user=ada role=admin evil='
    expect 200 /off -b "$ada"
    same 'without a session' "$body" 'user= role= evil='
    same 'HTTP/2' "$(burst_http2 50 '/private?' -H 'Cookie: a=b' -H "Cookie: $ada")" 200x50
}

the_cookie_is_found_among_others() {
    expect 200 /private -H 'Cookie: a=b' -H "cookie: session=junk; $ada; c=d"
    expect 401 /private -b "other_$ada"
}

only_a_live_login_passes() {
    expect 401 /private
    has_header Session-Status NONE
    expect 401 /private -b session=junk
    expect 401 /private -b "$(log_in staff ada)"
    expect 401 /private -b "$(log_in users '')"
    has_header Session-Status ANONYMOUS

    cookie=$(log_in users bob)
    expect 200 /echo -b "$cookie"
    [ -n "$(header Token)" ] || fail 'the CSRF token is missing'
    "$CLI" sessions revoke users bob "$(header Handle)" >/dev/null
    expect 401 /private -b "$cookie"
}

a_request_renews_the_session() {
    cookie=$(log_in brief cy)
    expect 200 /brief -b "$cookie"
    longest=$(redis keys 'brief:*' | while read -r key; do
        [ "$(redis type "$key")" != hash ] || redis ttl "$key"
    done | sort -n | tail -n 1)
    [ "$longest" -gt 3000 ] || fail "the session has $longest seconds, and not about an hour"
}

a_client_cannot_pose_as_a_user() {
    expect 200 '/?patterns_user=ada&role=admin' -H 'X-User: ada' -H 'X-Role: admin' \
        -H 'Patterns-User: ada' -b 'patterns_user=ada; role=admin'
    same 'a guest' "$body" 'user= role= evil='
    expect 200 / -H 'X-User: ada' -H 'X-Role: admin' -b "$(log_in users eve)"
    same 'another user' "$body" 'user=eve role= evil='
}

stored_text_cannot_inject_a_header() {
    cookie=session=$(printf 'a\r\nX-Evil: 1\0\177\303\251%%0A b' |
        "$NGINX_LOGIN" users "$(printf ' ada\nX-Evil: 2 ')" role)
    role='a%0D%0AX-Evil: 1%00%7F%C3%A9%250A b'
    expect 200 /private -b "$cookie"
    same 'the upstream' "$body" "user=%20ada%0AX-Evil: 2%20 role=$role evil="
    expect 200 /echo -b "$cookie"
    has_header Role "$role"
    has_header X-Evil ''
}

the_requirement_is_inherited_unless_replaced() {
    expect 401 /private/inherits
    expect 200 /private/public
}

a_redirect_meets_the_new_requirement() {
    expect 401 /to_private
    expect 200 /to_private -b "$ada"
    expect 401 /to_staff -b "$ada"
    expect 302 /to_login
}

a_subrequest_meets_it_too() {
    expect 401 /auth
    expect 200 /auth -b "$ada"
    expect 401 /auth_staff -b "$ada"
    expect 200 /ssi.html
    contains 'what a guest gets' "$body" 401
    expect 200 /ssi.html -b "$ada"
    contains 'what a user gets' "$body" user=ada
}

satisfy_combines_a_login_with_other_checks() {
    expect 200 /office
    expect 401 /remote
    expect 200 /remote -b "$ada"
    expect 403 /closed -b "$ada"
}

# sends_cookie STATUS PATH COOKIE: whether the response has a Set-Cookie.
sends_cookie() {
    expect "$1" "$2" -b "$3"
    [ -n "$(header Set-Cookie)" ]
}

a_changed_id_is_sent_once_with_any_status() {
    old=$(log_in rotating dee)
    eventually 'a new id' sends_cookie 200 /rotating "$old"
    new=$(header Set-Cookie | cut -d ';' -f 1)
    has_header Set-Cookie "$new; Path=/; Max-Age=86400; Secure; HttpOnly; SameSite=Lax"
    has_header Cache-Control private
    [ "$new" != "$old" ] || fail 'the id did not change'

    expect 200 '/rotating?k=rotating' -b "$old"
    sends_cookie 429 '/rotating?k=rotating' "$old" || fail 'a rejection lost the new id'
    expect 200 /logout -b "$old"
    same 'the last cookie' "$(header Set-Cookie | tail -n 1)" 'session=; Max-Age=0'
    expect 200 /rotating -b "$new"
}

a_limit_may_be_keyed_by_the_session() {
    same 'a user' "$(burst 40 '/per_user?' -b "$ada")" '200x5 429x35'
    same 'her other device' "$(burst 3 '/per_user?' -b "$(log_in users ada)")" 429x3
    same 'through a map' "$(burst 40 '/per_user?' -b "$(log_in users fay free)")" '200x2 429x38'
    same 'a guest' "$(burst 10 '/per_user?')" 200x10
}

requests_without_a_login_are_limited_too() {
    expect 401 '/guarded?k=guest'
    expect 429 '/guarded?k=guest'
}

server_reads() {
    redis info stats | tr -d '\r' | sed -n 's/^total_reads_processed://p'
}

# fewest_reads PATH: how often Redis reads from a socket during a request and our own counting. The
# least of several tries leaves out the loading of scripts and the client's probes.
fewest_reads() {
    for _ in 1 2 3 4 5 6 7 8; do
        before=$(server_reads)
        expect 200 "$1" -b "$ada"
        echo $(($(server_reads) - before))
    done | sort -n | head -n 1
}

a_session_and_limits_are_one_pipeline() {
    same 'the reads' $(($(fewest_reads '/together?k=together') - $(fewest_reads /off))) 1
}

strict_logout_notices_a_lost_index() {
    cookie=$(log_in strict ada)
    expect 200 /strict -b "$cookie"
    redis del "$(redis keys 'strict:sessions-of*')" >/dev/null
    expect 401 /strict -b "$cookie"
}

an_old_session_is_imported_within_the_limits() {
    redis hset old:first-device-of-bob id bob role admin >/dev/null
    redis hset old:other-device-of-bob id bob >/dev/null
    redis hset old:large-session-of-eve id eve role twenty-bytes-of-text >/dev/null
    expect 200 /moved -b session=first-device-of-bob
    same 'the body' "$body" 'user=bob role=admin evil='
    cookie=$(header Set-Cookie)
    expect 401 /moved -b session=other-device-of-bob
    expect 500 /moved -b session=large-session-of-eve
    expect 200 /moved -b "${cookie%%;*}"
}

no_id_is_logged() {
    same 'lines with an id' "$(cat "$nginx_log" "$scratch/access.log" | grep -cF -e "${ada#*=}")" 0
}

run_tests a_login_reaches_the_upstream the_cookie_is_found_among_others only_a_live_login_passes \
    a_request_renews_the_session a_client_cannot_pose_as_a_user stored_text_cannot_inject_a_header \
    the_requirement_is_inherited_unless_replaced a_redirect_meets_the_new_requirement \
    a_subrequest_meets_it_too satisfy_combines_a_login_with_other_checks \
    a_changed_id_is_sent_once_with_any_status a_limit_may_be_keyed_by_the_session \
    requests_without_a_login_are_limited_too a_session_and_limits_are_one_pipeline \
    strict_logout_notices_a_lost_index an_old_session_is_imported_within_the_limits no_id_is_logged
stop_nginx
