#!/bin/sh
# Tests patterns-cli's status, pause, schedules and repair on a private Redis: cli_queue.sh CLI CLI_SEED
set -eu
# shellcheck source=test/examples/cli_support.sh
. test/examples/cli_support.sh

# works NAME EXPECTED_PAYLOAD: finishes the next job, with the result "fine".
works() {
    same "next job of $1" "$(seed complete "$1" fine)" "$2"
}

# lose NAME ROLE
lose() {
    same "keys deleted for $2" "$(redis del "$1:queue{$1}:$2")" 1
}

status_follows_a_job() {
    fails 1 keep_done_ms queue status s a --json
    json '[.state, .attempts, .pushed_ms, .result]' '["unknown",null,null,null]'
    exits 1 queue status s a --wait forever
    exits 0 queue push s first --id a
    exits 0 queue status s a --json
    json '[.state, .attempts, .pushed_ms > 0, .ended_ms, .result, .reason]' '["ready",0,true,null,null,null]'
    exits 75 queue status s a --wait 0
    exits 75 queue status s a --wait 20ms
    contains 'after the wait' "$out" 'state         ready'
    works s first
    exits 0 queue status s a --wait forever --json
    json '[.state, .attempts, .ended_ms >= .pushed_ms, .result, .reason]' '["done",1,true,"fine",null]'
    exits 1 queue push s again --id a

    exits 0 queue push s second --id b
    seed reject s broken
    exits 1 queue status s b --json
    json '[.state, .result, .reason]' '["dead",null,"broken"]'
    exits 0 queue push s third --id c --delay 1h
    exits 0 queue status s c --json
    json .state delayed
    fails 64 'expected NAME ID' queue status s
    fails 64 PAT_EINVAL queue status s "$(printf %0129d 0)"
}

is_waiting() {
    [ -n "$(redis pubsub shardchannels 'w:*')$(redis pubsub channels 'w:*')" ]
}

status_waits_for_the_result() {
    exits 0 queue push w job --id a
    "$cli" queue status w a --wait 60s --json >"$scratch/waited" &
    waiter=$!
    eventually is_waiting
    works w job
    wait $waiter || fail "the wait ended with $?"
    same result "$(jq -r .result "$scratch/waited")" fine
}

a_push_is_ordered_or_replaces() {
    exits 0 queue push o first --order-key ada
    exits 0 queue push o second --order-key ada --priority 9
    exits 0 queue stats o --json
    json '[.ready, .behind, .done]' '[2,1,0]'
    works o first
    works o second
    exits 0 queue stats o
    same stats "$out" 'ready         0
delayed       0
leased        0
dead          0
oldest_ready  0ms
behind        0
done          2
paused        no'

    exits 0 queue push o old --id r --replace --delay 1h --json
    json . '{"added":true,"id":"r","replaced":false}'
    exits 0 queue push o new --id r --replace --json
    json . '{"added":false,"id":"r","replaced":true}'
    works o new
    fails 64 '--replace needs an --id' queue push o job --replace
    fails 64 '--order-key needs a value' queue push o job --order-key ''
}

a_pause_holds_jobs_back() {
    fails 0 "'p' holds no jobs" queue pause p
    exits 0 queue push p job
    exits 0 queue pause p --json
    json . '{"paused":true}'
    exits 0 queue stats p --json
    json '[.ready, .paused]' '[1,true]'
    works p 'no job'
    exits 0 queue resume p --json
    json . '{"paused":false}'
    exits 0 queue resume p
    works p job
}

has_ticked() {
    [ "$(seed complete t fine)" = tock ]
}

schedules_are_declared_listed_and_removed() {
    exits 0 queue schedules c --json
    json . '{"total":0,"schedules":[]}'
    exits 0 queue schedule c night '30  2 * * MON-fri' old
    exits 0 queue schedule c night '30  2 * * MON-fri' sales --zone -00:30 --priority 7 --json
    json '[.name, .zone, .next_ms % 86400000 / 3600000]' '["night","-00:30",3]'
    echo piped | exits 0 queue schedule c day @daily - --zone +05:30
    fails 0 "the workers' zone" queue schedule c here @yearly --zone local
    exits 0 queue schedules c --json
    json '[.total, (.schedules[] | [.name, .zone, .priority, .payload])]' \
        '[3,["day","+05:30",0,"piped\n"],["here","local",0,""],["night","-00:30",7,"sales"]]'
    json '.schedules[2] | [.cron, .next_ms % 86400000 / 3600000]' '["30 2 * * mon-fri",3]'
    exits 0 queue schedules c
    contains table "$out" 'T18:30:00Z'
    exits 0 queue unschedule c night --json
    json . '{"removed":true}'
    exits 1 queue unschedule c night

    fails 64 hour queue schedule c bad '0 24 * * *'
    fails 64 'put CRON in quotes' queue schedule c bad 0 3 '*' '*' '*'
    fails 64 'such as +05:30' queue schedule c bad @daily --zone Europe/Berlin
    fails 64 'over 3 bytes' queue schedule c bad @daily long --max-payload 3
    exits 0 queue schedules c --json
    json '[.schedules[].name]' '["day","here"]'

    exits 0 queue schedule t tick '* * * * * *' tock
    eventually has_ticked
}

# A page ends at 16 MB, so the second of these is on another.
every_page_of_schedules_is_listed() {
    head -c 16777216 /dev/zero | tr '\0' x |
        exits 0 queue schedule big a @yearly - --max-payload 16777216 --timeout 60s
    exits 0 queue schedule big b @yearly small
    same schedules "$("$cli" queue schedules big --json --timeout 60s |
        jq -c '[.warnings, (.schedules[] | .name, (.payload | length))]')" '[null,"a",16777216,"b",5]'
    exits 0 queue unschedule big a
}

a_damaged_queue_names_the_command_that_repairs_it() {
    for id in a b; do exits 0 queue push r "job-$id" --id $id; done
    exits 0 queue repair r
    same 'a sound queue' "$out$err" 'recovered       0
lost_payloads   0
lost_results    0
lost_schedules  0'
    lose r ready
    for command in 'stats r' 'push r job' 'status r a' 'dead r' 'retry r a' 'purge r'; do
        # shellcheck disable=SC2086 # It is several words.
        fails 65 'run: patterns-cli queue repair r' queue $command
    done
    fails 65 'with the same --url' queue stats r --url "$REDIS_URL"
    fails 0 'health --uses queues' queue repair r --json
    json '[.recovered, .lost_payloads, .lost_results, .lost_schedules]' '[2,0,0,0]'
    works r job-a

    redis set 'other:queue{other}:records' text >/dev/null
    fails 65 WRONGTYPE queue stats other
}

the_advice_can_be_pasted() {
    name="-ada's \$queue"
    exits 0 queue push -- "$name" job
    lose "$name" ready
    exits 65 queue stats -- "$name"
    eval "exits 0 --json ${err#*run: patterns-cli }"
    json .recovered 1
}

a_repair_says_what_is_gone() {
    for id in a b; do exits 0 queue push g "job-$id" --id $id; done
    works g job-a
    exits 0 queue schedule g night @yearly
    for role in payloads results control; do lose g $role; done
    exits 0 queue repair g --json
    json '[.recovered, .lost_payloads, .lost_results, .lost_schedules, (.warnings | length)]' '[0,1,1,1,4]'
    contains payloads "$err" 'patterns-cli queue dead g'
    contains schedules "$err" 'patterns-cli queue schedules g'
    exits 0 queue dead g --json
    json '[.jobs[].id]' '["b"]'
    exits 1 queue retry g b
    exits 0 queue push g anew --id b --replace
    works g anew
}

# shows CODE ARGUMENT...: the hostile text is escaped in both forms.
shows() {
    LC_ALL=C.UTF-8 exits "$@"
    only_ascii "$*"
    contains "$*" "$out$err" '\x1b[2J\x0a\x9b'
    exits "$@" --json
    only_ascii "$* --json"
    json type object
}

stored_text_stays_text() {
    format='\033[2J\n\233'
    # shellcheck disable=SC2059
    hostile=$(printf "$format")
    shows 0 queue push x job --id "$hostile" --order-key "$hostile" --replace
    seed complete x "$format" >/dev/null
    shows 0 queue status x "$hostile"
    json .result_hex 1b5b324a0a9b
    exits 0 queue push x job --id b
    seed reject x "$format"
    shows 1 queue status x b
    shows 0 queue schedule x "$hostile" @yearly "$hostile"
    shows 0 queue schedules x
    json '.schedules[0] | [.name_hex, .payload_hex]' '["1b5b324a0a9b","1b5b324a0a9b"]'
    LC_ALL=C.UTF-8 exits 64 queue schedule x bad "$hostile * * *"
    only_ascii 'a bad expression'
}

start_redis
run_tests status_follows_a_job status_waits_for_the_result a_push_is_ordered_or_replaces \
    a_pause_holds_jobs_back schedules_are_declared_listed_and_removed \
    every_page_of_schedules_is_listed a_damaged_queue_names_the_command_that_repairs_it \
    the_advice_can_be_pasted a_repair_says_what_is_gone stored_text_stays_text
