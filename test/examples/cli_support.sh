# shellcheck shell=sh
# What the tests of patterns-cli share. Their arguments are its path and that of cli_seed.

# shellcheck source=test/shell.sh
. test/shell.sh

cli=$1 seeder=${2-}
export LC_ALL=C
redis_cli=$(command -v redis-cli || command -v valkey-cli)

redis() {
    "$redis_cli" -s "$scratch/redis.sock" "$@"
}

# seed WHAT NAME PRINTF_FORMAT
seed() {
    # shellcheck disable=SC2059
    printf "$3" | "$seeder" "$1" "$2"
}

# exits CODE ARGUMENT...: runs the tool, and sets $out and $err.
exits() {
    expected=$1 code=0
    shift
    "$cli" "$@" >"$scratch/out" 2>"$scratch/err" || code=$?
    out=$(cat "$scratch/out") err=$(cat "$scratch/err")
    same "exit code of '$*' ($out$err)" $code "$expected"
}

# fails CODE PART_OF_MESSAGE ARGUMENT...
fails() {
    expected=$1 part=$2
    shift 2
    exits "$expected" "$@"
    contains "message of '$*'" "$err" "$part"
}

# json FILTER EXPECTED: checks the last output.
json() {
    same "$1 of $out" "$(jq -cr "$1" "$scratch/out")" "$2"
}

# only_ascii WHAT: checks the last output.
only_ascii() {
    same "unsafe bytes from $1" "$(cat "$scratch/out" "$scratch/err" | tr -d ' -~\n' | od -An -c)" ''
}

# eventually COMMAND...
eventually() {
    tries=3000
    until "$@"; do
        tries=$((tries - 1))
        [ $tries != 0 ] || fail "never came true: $*"
        sleep 0.02
    done
}
