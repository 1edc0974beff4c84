#!/bin/sh
# Tests patterns-cli, but for its lock, on a private Redis: cli.sh CLI CLI_SEED
set -eu
# shellcheck source=test/examples/cli_support.sh
. test/examples/cli_support.sh

help_covers_every_command_and_so_does_the_manual() {
    exits 0 --version
    contains version "$out" 'patterns-cli 1.'
    exits 0 --version --json
    json '.version | type' string
    exits 0 --help
    sed -n '/^Commands:/,/^$/s/^  \([a-z]* [a-z]*\).*/\1/p' "$scratch/out" >"$scratch/commands"
    same commands "$(grep -c . "$scratch/commands")" 25
    while read -r topic verb; do
        exits 0 "$topic" ${verb:+"$verb"} --help
        contains help "$out" "Usage: patterns-cli $topic $verb"
        for word in "$topic${verb:+ $verb}" $(grep -o '^  --[a-z-]*' "$scratch/out"); do
            grep -q -e "\`$word" docs/cli.md || fail "docs/cli.md lacks $word"
        done
    done <"$scratch/commands"
    exits 0 help queue
    contains 'help of a topic' "$out" 'queue purge'
}

bad_usage_is_explained() {
    fails 64 'a command is missing'
    fails 64 "see 'patterns-cli queue --help'" queue
    fails 64 "unknown command 'drop'" queue drop q
    fails 64 "unknown option '--frob'" health --frob=1
    fails 64 "unknown option '-x'" health -x
    fails 64 'expected NAME USER' sessions list s
    fails 64 "unexpected argument 'b'" queue stats a b
    fails 64 '--all is no option of this command' queue purge q --all
    fails 64 '--json takes no value' health --json=yes
    fails 64 '--window is missing' limit reset l ada
    fails 64 '--url needs a value' health --url
    for time in 60 1.5s -1s 0s 1y forever 99999999999999999999s 9999999999999999d ''; do
        fails 64 '--window needs a whole number of ms' limit reset l ada --window "$time"
    done
    for count in 0 10001 ten 1x ' 1' -1; do
        fails 64 'from 1 to 10000' board show b --count "$count"
    done
    fails 64 'one of member|earliest|latest' board show b --ties early
    fails 64 'such as +05:30' board show b --period daily --zone +05:60
    fails 64 'need a --period' board show b --ago 1d
    fails 64 'either --around or --offset' board show b --around a --offset 1
    fails 64 'some of sessions|' health --uses locks,
    fails 64 'either a HANDLE or --all' sessions revoke s ada
    fails 64 'either an ID or --all' queue retry q id --all
    fails 64 PAT_EINVAL queue stats 'a{b}'
    fails 64 'unknown command' frob --json
    json .code 64
}

failures_have_their_own_codes() {
    fails 69 PAT_EUNAVAILABLE health --url "unix://$scratch/absent.sock" --timeout 50ms --json
    json .code 69
    redis set taken:board text >/dev/null
    fails 65 PAT_EDATA board show taken
    redis config set maxmemory 1 >/dev/null
    fails 70 PAT_EFULL queue push full job
    redis config set maxmemory 0 >/dev/null
    code=0
    "$cli" queue stats q >&- 2>"$scratch/err" || code=$?
    same 'exit code without an output' $code 74
    fails 74 'cannot read the payload' queue push q - <&-
}

a_password_is_never_printed() {
    redis acl setuser ops on '>hunter2' '~*' '&*' +@all >/dev/null
    exits 0 queue stats q --url "unix://ops:hunter2@$scratch/redis.sock"
    wrong="unix://ops:hunter3@$scratch/redis.sock"
    while read -r code arguments; do
        for format in --json --timeout=2s; do
            # shellcheck disable=SC2086
            exits "$code" $format $arguments
            case $out$err in *hunter*) fail "$arguments: $out$err" ;; esac
        done
    done <<EOS
77 health --url $wrong
69 health --timeout 50ms --url unix://ops:hunter2@$scratch/absent.sock
64 health --url redos://ops:hunter2@$scratch/redis.sock
64 health --url unix://ops:hunter2%zz@$scratch/redis.sock
64 health --url $wrong?password=hunter2
64 health --url redis://ops:hunter2
64 $wrong health
64 health $wrong
64 health ops:hunter2@host
64 health --ulr=$wrong
64 health --ulr $wrong
64 health -u$wrong
64 health --timeout $wrong
127 lock l r $wrong
EOS
}

health_judges_the_uses() {
    exits 0 health --json
    json '[.healthy, .topology, .servers[0].eviction, .servers[0].aof]' '[true,"single","noeviction",false]'
    redis config set maxmemory 1gb maxmemory-policy allkeys-lru >/dev/null
    exits 1 health --uses limits,locks
    contains findings "$out" problem
    exits 0 health --uses limits
    redis config set maxmemory 0 maxmemory-policy noeviction >/dev/null
    redis acl setuser app on '>app' '~*' +@all -@dangerous >/dev/null
    exits 0 health --json --url "unix://app:app@$scratch/redis.sock"
    json '[.servers[0].used_bytes, .findings[0].severity]' '[null,"unknown"]'
}

sessions_are_listed_and_revoked() {
    for device in phone laptop tablet; do seed session s $device; done
    exits 0 sessions list s ada
    contains table "$out" laptop=laptop
    exits 0 sessions list s ada --json
    json '[.total, .sessions[].fields[0].value]' '[3,"phone","laptop","tablet"]'
    json '.sessions[0].ttl_ms > 3600000' true
    handle=$(jq -r '.sessions[1].handle' "$scratch/out")
    exits 1 sessions revoke s bob "$handle"
    exits 0 sessions revoke s ada "$handle"
    exits 1 sessions revoke s ada "$handle"
    exits 0 sessions revoke s ada --all --json
    json . '{"revoked":2}'
    exits 0 sessions list s ada --json
    json . '{"total":0,"sessions":[]}'
}

limits_are_seen_and_reset() {
    seed spend l ada
    for option in --group=site --shards=16 --algorithm=sliding-window \
        --algorithm=fixed-window --algorithm=sliding-counter --algorithm=token-bucket; do
        exits 0 limit show l ada --limit 2 --window 365d $option --json
        json '[.remaining, .retry_after_ms]' '[1,0]'
        exits 0 limit reset l ada --window 8760h $option
        exits 0 limit show l ada --limit 2 --window 365d $option --json
        json .remaining 2
    done
    seed spend l ada
    seed spend l ada
    exits 1 limit show l ada --limit 2 --window 365d --json
    json '[.allowed, .blocked, .remaining, .retry_after_ms > 0]' '[false,false,0,true]'
}

calendar_windows_are_found_or_given() {
    start=$((($(date +%s) - 3600) * 1000)) week=604800000
    redis set "q:dw$week@$start{:ada}" 9 >/dev/null
    redis set "q:dw$week@$((start + week)){:ada}" 3 >/dev/null
    for options in '' "--period weekly --zone +05:30 --anchor-ms $start" "--window 7d --anchor-ms $start"; do
        # shellcheck disable=SC2086 # It is several words.
        exits 0 limit show q ada --limit 5 --json $options
        json '[.remaining, [.counts[] | .used, .window_ms]]' "[2,[3,$week]]"
    done
    fails 64 'period and window_ms' limit show q ada --period daily --window 1d
    fails 64 'PAT_FIXED_WINDOW' limit show q ada --period daily --algorithm token-bucket
    exits 0 limit reset q ada --period weekly --anchor-ms "$start"
    exits 1 limit reset q ada
}

limits_are_blocked_and_unblocked() {
    exits 0 limit block l eve --for 1h
    exits 1 limit show l eve --limit 2 --window 1s --json
    json '[.blocked, .retry_after_ms > 3000000]' '[true,true]'
    exits 0 limit block l eve --for forever --algorithm token-bucket --burst 1000000000000000
    exits 1 limit show l eve --limit 2 --window 1s --json
    json '[.blocked, .retry_after_ms]' '[true,null]'
    exits 1 limit unblock l eve --group site
    exits 1 limit unblock l eve --shards 4
    exits 0 limit unblock l eve --shards 16
    exits 0 limit unblock l eve
    exits 0 limit show l eve --limit 2 --window 1s
}

a_board_is_a_table() {
    seed board b 'Zo\303\253\346\227\245'
    same table "$(LC_ALL=C.UTF-8 "$cli" board show b --ranking competition)" 'total         3

RANK  MEMBER       SCORE
   1  Zoë日   1234567.25
   2  cy             0.1
   2  bob            0.1'
    exits 0 board show b --count 1
    contains 'outside UTF-8' "$out" 'Zo\xc3\xab'
    exits 0 board show b --data b --count 2 --json
    json '[.entries[].data]' '["Zoë日",null]'
    exits 0 board show b --offset 2 --json
    json .entries '[{"rank":3,"member":"bob","score":0.1}]'
    exits 0 board show b --around cy --count 1 --json
    json '[.entries[].member]' '["cy"]'
    exits 1 board show b --around nobody
    redis zadd old 9007199254740991 a inf b >/dev/null
    exits 0 board show old --key --json
    contains scores "$out" '"score":null},{"rank":2,"member":"a","score":9007199254740991}'

    seed laps b ada
    exits 0 board show b --json --lowest-wins --ties latest --ranking dense --period daily \
        --zone -05:30 --ago $(($(date +%s) - 1000000000))s
    json '[.entries[] | .rank, .member]' '[1,"cy",1,"bob",2,"ada"]'
}

jobs_are_pushed_retried_and_purged() {
    exits 0 queue push q first --id a
    exits 1 queue push q again --id a --json
    json . '{"added":false,"id":"a"}'
    exits 0 queue push q --id b --priority 9 -- --urgent
    exits 0 queue push q later --delay 1h
    echo 12345 | fails 64 'over 5 bytes' queue push q - --max-payload 5
    echo 1234 | exits 0 queue push q - --max-payload 5
    for reason in one two three; do seed reject q $reason; done
    exits 0 queue dead q --json
    json '[.jobs[] | .payload, .reason]' '["--urgent","one","first","two","1234\n","three"]'
    exits 0 queue dead q --offset 1 --count 1 --json
    json '[.total, .jobs[].id]' '[3,"a"]'
    exits 0 queue retry q a
    exits 1 queue retry q a
    exits 0 queue stats q --json
    json '[.ready, .delayed, .leased, .dead]' '[1,1,0,2]'
    exits 0 queue retry q --all --json
    json .retried 2
    seed reject q again
    exits 0 queue purge q --json
    json .purged 1
    exits 0 queue stats q --json
    json '[.ready, .delayed, .dead]' '[2,1,0]'
}

# stays_text NAME PRINTF_FORMAT AS_SHOWN: stores it everywhere, and reads it back in both forms.
stays_text() {
    seed session "$1" "$2"
    seed board "$1" "$2"
    # shellcheck disable=SC2059
    printf "$2" | exits 0 queue push "$1" -
    seed reject "$1" "$2"
    for command in "sessions list $1 ada" "board show $1 --data $1 --count 1" "queue dead $1"; do
        # shellcheck disable=SC2086
        LC_ALL=C.UTF-8 exits 0 $command
        only_ascii "$command"
        same "lines of $command" "$(grep -c '' "$scratch/out")" 4
        contains "$command" "$out" "$3"
        # shellcheck disable=SC2086
        exits 0 $command --json
        only_ascii "$command --json"
        json type object
    done
}

stored_text_stays_text() {
    stays_text c0 '\033]0;x\007\r\n\000\177\134"' '\x1b]0;x\x07\x0d\x0a\x00\x7f\\"'
    json '.jobs[0] | [(.payload | explode), .payload_hex]' '[[27,93,48,59,120,7,13,10,0,127,92,34],null]'
    stays_text c1 '\302\233\342\200\256\342\201\246\330\234\342\200\250\363\240\201\201' \
        '\xc2\x9b\xe2\x80\xae\xe2\x81\xa6\xd8\x9c\xe2\x80\xa8\xf3\xa0\x81\x81'
    json '.jobs[0].reason | explode' '[155,8238,8294,1564,8232,917569]'
    stays_text invalid '\233\300\233\340\200\233\355\240\200\364\220\200\200\377\342\200' \
        '\x9b\xc0\x9b\xe0\x80\x9b\xed\xa0\x80\xf4\x90\x80\x80\xff\xe2\x80'
    json '.jobs[0] | [(.payload | explode | unique), .payload_hex]' \
        '[[65533],"9bc09be0809beda080f4908080ffe280"]'

    every_byte=$(awk 'BEGIN { for (i = 0; i < 256; i++) printf "\\%03o", i }')
    stays_text all "$every_byte" '\xfe\xff'
    json '.jobs[0].payload_hex | length' 512

    hostile=$(printf '\033[2J\233')
    LC_ALL=C.UTF-8 exits 0 queue push ids job --id "$hostile"
    only_ascii 'an id'
    LC_ALL=C.UTF-8 exits 64 "$hostile" --json
    only_ascii 'a message'
}

start_redis
run_tests help_covers_every_command_and_so_does_the_manual bad_usage_is_explained \
    failures_have_their_own_codes a_password_is_never_printed health_judges_the_uses \
    sessions_are_listed_and_revoked limits_are_seen_and_reset limits_are_blocked_and_unblocked \
    calendar_windows_are_found_or_given \
    a_board_is_a_table jobs_are_pushed_retried_and_purged stored_text_stays_text
