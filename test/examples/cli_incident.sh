#!/bin/sh
# Tests that patterns-cli finds what is stored, and says when it has not: cli_incident.sh CLI CLI_SEED
# It uses the cluster at CLUSTER_URL if that is set, and else a private Redis.
set -eu
# shellcheck source=test/examples/cli_support.sh
. test/examples/cli_support.sh

# client_gets STATUS NAME SUBJECT: the application's limiter is a bucket in a group, with blocks.
client_gets() {
    same "the status for $3" "$(seed request "$2" "$3")" "$1"
}

warns() {
    contains warnings "$err" "$1"
}

wrong_options_do_not_hide_a_denial() {
    client_gets 200 api ada
    for wrong in --window=1m --algorithm=fixed-window --group=shop --shards=4; do
        exits 1 limit show api ada --limit 1 "$wrong" --json
        json '[.allowed, .remaining, .matched, .counts[0].algorithm, .counts[0].group]' \
            '[false,0,false,"token-bucket","site"]'
        json '.warnings[0].text | startswith("nothing matched")' true
        exits 1 limit reset api ada "$wrong" --json
        json .reset false
        warns 'nothing matched these options'
        client_gets 429 api ada
    done
}

limits_are_found_without_options() {
    for subject in a b c d e f '' '}{x' 'a*'; do
        seed spend 'f[o]und*' "$subject"
        exits 0 limit show 'f[o]und*' "$subject" --json
        json '[.allowed, .remaining, [.counts[].used]]' '[null,null,[1,1,1,1,1,1]]'
        exits 0 limit reset 'f[o]und*' "$subject" --algorithm token-bucket
        warns 'other counts of this subject stay'
        exits 0 limit reset 'f[o]und*' "$subject" --json
        json '.counts | length' 5
    done
    exits 1 overview 'f[o]und*'
    client_gets 200 found ada
    client_gets 200 found:inner bob
    exits 1 limit reset found bob
    warns 'none for this subject'
    exits 0 limit reset found ada
    client_gets 200 found ada
    fails 64 'nothing matched' limit reset fuond ada
    exits 1 limit reset fuond ada --window 1m
    warns 'no limiter has a count'
}

a_block_reaches_the_limiter_or_says_that_it_may_not() {
    client_gets 200 shop eve
    exits 0 limit block shop eve --for 1h
    warns 'may not be obeyed'
    exits 0 limit reset shop eve
    warns 'still blocked'
    client_gets 429 shop eve
    exits 1 limit show shop eve --json
    json '[.allowed, .blocked, .retry_after_ms > 3000000]' '[false,true,true]'
    exits 0 limit unblock shop eve
    client_gets 200 shop eve
    exits 0 limit block shop mallory --for 1h
    warns 'another group'
    exits 0 limit block shpo eve --for 1h
    warns 'check the name'
}

adopted_counters_need_their_template() {
    template='rate:<subject>:<window>'
    same first "$(seed adopt "$template" ada)" 200
    exits 1 limit show old ada --key-template "$template" --window 365d --limit 1
    exits 1 limit reset old ada --key-template "$template" --window 1m
    exits 0 limit reset old ada --key-template "$template" --window 365d
    same 'after a reset' "$(seed adopt "$template" ada)" 200

    exits 0 limit block old eve --for 1h --key-template 'rate:{<subject>}:<window>'
    exits 1 limit unblock old eve
    warns 'give --key-template'
    exits 0 limit unblock old eve --key-template 'rate:{<subject>}:<window>'
}

the_options_suffice_without_a_scan() {
    client_gets 200 plain ada
    fails 64 '--window is missing' limit reset plain ada --no-scan
    exits 1 limit reset plain ada --no-scan --window 365d
    exits 0 limit reset plain ada --no-scan --window 365d --algorithm token-bucket --group site
    client_gets 200 plain ada
    [ -z "${CLUSTER_URL-}" ] || return 0
    redis acl setuser ops on '>ops' '~plain:*' +@all -scan >/dev/null
    exits 0 limit reset plain ada --window 365d --algorithm token-bucket --group site \
        --url "unix://ops:ops@$scratch/redis.sock"
    warns 'the scan failed'
    client_gets 200 plain ada
}

a_damaged_count_can_be_reset() {
    [ -z "${CLUSTER_URL-}" ] || return 0
    redis set 'torn:tb31536000000{@site}ada' words >/dev/null
    fails 65 PAT_EDATA limit show torn ada
    exits 0 limit reset torn ada --json
    json '.counts[0].used' null
    client_gets 200 torn ada
}

an_overview_counts_by_name_and_kind() {
    for subject in a b c d e f; do
        client_gets 200 app:api $subject
        seed count app:hits $subject
    done
    seed session app:login phone
    seed laps app:laps ada
    seed stream app:events mail
    seed hold app:jobs backup >/dev/null
    seed adopt 'app:rate:<subject>:<window>' a >/dev/null
    seed adopt 'app:rate:<subject>:<window>' b >/dev/null
    exits 0 queue push app:mail job
    exits 0 overview app: --json
    json '[.stored[] | select(.name == "app:api") | .holds, .window_ms, .group, .keys]' \
        '["token-bucket",31536000000,"site",6]'
    json '[.stored[] | select(.name == "app:hits") | .holds, .variant, .keys]' \
        '["counters",null,7,"totals","2001-09-09",6]'
    json '[.stored[] | .name + " " + .holds] - ["app:api token-bucket"] | join(", ")' \
        "app:events stream, app:hits counters, app:hits totals, app:jobs fences, app:jobs locks, \
app:laps board, app:laps board-data, app:login session-users, app:login sessions, app:mail queue, \
app:rate:* string"
    exits 1 overview nothing:
    warns 'nothing is stored'

    exits 0 board show app:laps --json
    json '[.total, (.stored[].variant | startswith("low-last-dense@2001-09-08"))]' '[0,true]'
    warns 'other boards have this name'
}

a_locks_holder_is_shown() {
    first=$(seed hold jobs backup) second=$(seed hold jobs 'a{b}')
    exits 0 locks show jobs backup --json
    json '.locks[0] | "\(.owner) \(.fence) \(.ttl_ms > 3000000)"' "$first true"
    exits 0 locks show jobs 'a{b}' --json
    json '.locks[0].owner' "${second% *}"
    exits 0 locks show jobs --json
    json '[.locks[].resource]' '["a{b}","backup"]'
    exits 1 locks show jobs restore
    same 'warnings for a free lock' "$err" ''
    exits 1 locks show jbos backup
    warns 'nothing matched'
    seed count foreign ada
    exits 0 locks show --key 'foreign:count{:ada}' --json
    json '.locks[0] | [.owner, .fence, .ttl_ms]' '["7",null,null]'
}

a_counter_is_shown_in_every_period() {
    seed count hits ada
    exits 0 counter show hits ada --json
    json '[.counts[] | [.period, .total, .shards, .value]]' \
        '[["2001-09-09","bytes",4,5],[null,null,null,7]]'
    exits 0 counter show hits --json
    json .value -3
    exits 0 counter show --key 'hits:count{:ada}' --json
    json .value 7
    exits 1 counter show hits bob
    warns 'for this subject'
    exits 1 counter show --key absent
    seed stream not-a-counter mail
    exits 65 counter show --key not-a-counter
}

a_streams_lag_is_shown() {
    seed stream events mail
    exits 0 stream lag events --json
    json '[.length, (.groups[] | .group, .lag, .pending)]' '[3,"mail",3,0]'
    exits 1 stream lag evnets
    warns 'no stream'
}

if [ -n "${CLUSTER_URL-}" ]; then REDIS_URL=$CLUSTER_URL; else start_redis; fi
run_tests wrong_options_do_not_hide_a_denial limits_are_found_without_options \
    a_block_reaches_the_limiter_or_says_that_it_may_not adopted_counters_need_their_template \
    the_options_suffice_without_a_scan a_damaged_count_can_be_reset an_overview_counts_by_name_and_kind \
    a_locks_holder_is_shown a_counter_is_shown_in_every_period a_streams_lag_is_shown
