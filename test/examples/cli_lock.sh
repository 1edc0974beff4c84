#!/bin/sh
# Tests `patterns-cli lock` on a private Redis: cli_lock.sh CLI
# shellcheck disable=SC2016 # The commands are for another shell to expand.
set -eu
# shellcheck source=test/examples/cli_support.sh
. test/examples/cli_support.sh

export scratch cli

# A command that is hard to stop: it shrugs off SIGTERM, as do a child and an orphan in a session of
# its own. They end by themselves when the test's directory goes.
cat >"$scratch/stubborn" <<'EOS'
trap 'touch "$scratch/warned"' TERM
case ${1:-} in
child) ;;
*)
    echo $PPID >"$scratch/guard"
    sh "$0" child &
    (setsid sh "$0" child &)
    ;;
esac
echo $$ >>"$scratch/pids"
while [ -d "$scratch" ]; do sleep 0.05; done 2>/dev/null
EOS

# Succeeds only if none of those lives.
cat >"$scratch/alone" <<'EOS'
while read -r pid; do
    if kill -0 "$pid" 2>/dev/null; then exit 1; fi
done <"$scratch/pids"
EOS

all_three_run() {
    [ "$(grep -c . "$scratch/pids")" = 3 ]
}

# hold_stubbornly RESOURCE OPTION...: sets $holder.
hold_stubbornly() {
    : >"$scratch/pids"
    rm -f "$scratch/warned"
    "$cli" lock l "$@" sh "$scratch/stubborn" 2>"$scratch/holder.log" &
    holder=$!
    eventually all_three_run
}

# holder_exits CODE
holder_exits() {
    code=0
    wait "$holder" 2>/dev/null || code=$?
    same "the holder's exit code ($(cat "$scratch/holder.log"))" $code "$1"
}

a_rival_finds_itself_alone() {
    exits 0 lock l "$1" --wait 60s sh "$scratch/alone"
}

is_free() {
    exits 0 lock l "$1" --wait 0 true
}

somebody_waits() {
    [ -n "$(redis pubsub shardchannels "l:lock*$1")" ]
}

shares_adopted_locks() {
    redis set old:r token >/dev/null
    exits 75 lock l r --key-template 'old:<subject>' --wait 0 true
    redis del old:r >/dev/null
    exits 0 lock l r --key-template 'old:<subject>' "$redis_cli" -s "$scratch/redis.sock" exists old:r
    same 'keys while it runs' "$out" 1
    same 'keys afterwards' "$(redis exists old:r)" 0
}

passes_on_arguments_streams_and_the_exit_code() {
    echo input | exits 7 lock l r -- sh -c 'cat; echo "$@"; exit 7' sh --json -- 'a b'
    same output "$(cat "$scratch/out")" 'input
--json -- a b'
    exits 137 lock l r sh -c 'kill -KILL $$'
    fails 127 'cannot run' lock l r "$scratch/absent"
    fails 126 'cannot run' lock l r "$scratch/alone"
    fails 64 'expected NAME RESOURCE' lock l r --
    is_free r
}

each_fence_is_larger() {
    exits 0 lock l r printenv PATTERNS_FENCE
    first=$out
    exits 0 lock l r printenv PATTERNS_FENCE
    [ "$out" -gt "$first" ] || fail "fence $out came after $first"
}

rivals_take_turns() {
    echo 0 >"$scratch/count"
    rivals=
    for _ in 1 2 3 4 5 6; do
        "$cli" lock l r sh -c 'n=$(cat "$0"); sleep 0.02; echo $((n + 1)) >"$0"' "$scratch/count" &
        rivals="$rivals $!"
    done
    for rival in $rivals; do wait "$rival"; done
    same count "$(cat "$scratch/count")" 6
}

the_lock_outlasts_its_lease() {
    exits 75 lock l r --lease 2s "$cli" lock l r --wait 2500ms --json echo ran
    same output "$out" ''
    same failure "$err" '{"error":"the lock is held by another","code":75}'
}

signals_reach_the_command() {
    for signal in HUP TERM USR1 USR2; do
        rm -f "$scratch/ready"
        # env undoes a nohup that the tests may be under.
        env --default-signal "$cli" lock l r sh -c 'trap "exit 9" $0; touch "$scratch/ready"
            while [ -d "$scratch" ]; do sleep 0.02; done' $signal 2>"$scratch/holder.log" &
        holder=$!
        eventually test -e "$scratch/ready"
        kill -$signal "$holder"
        holder_exits 9
        is_free r
    done
}

ignored_signals_do_no_harm() {
    env --ignore-signal=HUP,CHLD "$cli" lock l r sh -c 'kill -HUP $$' || fail 'SIGHUP was not ignored'
}

a_signal_ends_the_wait() {
    "$cli" lock l waited sh -c 'touch "$scratch/held"
        while [ -e "$scratch/held" ]; do sleep 0.02; done' 2>"$scratch/holder.log" &
    holder=$!
    eventually test -e "$scratch/held"
    "$cli" lock l waited touch "$scratch/ran" &
    waiter=$! code=0
    eventually somebody_waits waited
    kill $waiter
    wait $waiter || code=$?
    same "the waiter's exit code" $code 143
    [ ! -e "$scratch/ran" ] || fail 'its command ran'
    rm "$scratch/held"
    holder_exits 0
}

leftovers_do_not_outlive_the_lock() {
    hold_stubbornly waited
    kill -USR1 "$holder"
    a_rival_finds_itself_alone waited
    holder_exits 138
}

children_can_be_left_running() {
    exits 0 lock l r --leave-children sh -c 'sleep 60 >/dev/null 2>&1 & echo $!'
    kill "$out" || fail 'the child was stopped'
}

a_deleted_lock_stops_everything() {
    hold_stubbornly deleted --lease 2s
    redis del "$(redis keys 'l:lock*deleted')" >/dev/null
    holder_exits 79
    contains message "$(cat "$scratch/holder.log")" 'no longer has this lease'
    sh "$scratch/alone" || fail 'a process lives on'

    fails 79 'ended with 0' lock l deleted "$redis_cli" -s "$scratch/redis.sock" flushall
}

a_holder_that_is_cut_off_stops_before_a_rival_starts() {
    redis acl setuser cut on '>hunter2' '~*' '&*' +@all >/dev/null
    hold_stubbornly cut --lease 3s --url "unix://cut:hunter2@$scratch/redis.sock"
    for pid in "$holder" "$(cat "$scratch/guard")"; do
        if grep -q hunter2 "/proc/$pid/cmdline"; then fail 'ps would show the password'; fi
    done
    redis acl deluser cut >/dev/null
    a_rival_finds_itself_alone cut
    holder_exits 79
    [ -e "$scratch/warned" ] || fail 'SIGTERM did not come first'
}

a_silent_server_stops_everything() {
    hold_stubbornly silent --lease 2s --timeout 1h
    kill -STOP "$redis_pid"
    (eventually sh "$scratch/alone") && stopped=yes || stopped=no
    kill -CONT "$redis_pid"
    same stopped "$stopped" yes
    holder_exits 79
}

a_suspended_holder_stops_before_a_rival_starts() {
    hold_stubbornly suspended --lease 3s
    kill -STOP "$holder"
    (a_rival_finds_itself_alone suspended) && alone=yes || alone=no
    kill -CONT "$holder"
    same alone "$alone" yes
    holder_exits 79
}

a_killed_holder_stops_before_a_rival_starts() {
    hold_stubbornly killed --lease 3s
    kill -KILL "$holder"
    a_rival_finds_itself_alone killed
    holder_exits 137
}

a_killed_guard_takes_everything_with_it() {
    hold_stubbornly unguarded
    kill -KILL "$(cat "$scratch/guard")"
    holder_exits 71
    sh "$scratch/alone" || fail 'a process lives on'
}

start_redis
run_tests passes_on_arguments_streams_and_the_exit_code each_fence_is_larger rivals_take_turns \
    the_lock_outlasts_its_lease signals_reach_the_command ignored_signals_do_no_harm \
    a_signal_ends_the_wait leftovers_do_not_outlive_the_lock children_can_be_left_running \
    a_deleted_lock_stops_everything \
    a_holder_that_is_cut_off_stops_before_a_rival_starts a_silent_server_stops_everything \
    a_suspended_holder_stops_before_a_rival_starts a_killed_holder_stops_before_a_rival_starts \
    a_killed_guard_takes_everything_with_it shares_adopted_locks
