# shellcheck shell=sh
# What the shell tests share. They run from the top of the tree, and stop at the first failure.

# shellcheck source=examples/servers.sh
. examples/servers.sh

# same WHAT ACTUAL EXPECTED
same() {
    [ "$2" = "$3" ] || fail "$1: got '$2', expected '$3'"
}

# contains WHAT ACTUAL PART
contains() {
    case $2 in
    *"$3"*) ;;
    *) fail "$1: '$2' lacks '$3'" ;;
    esac
}

# run_tests FUNCTION...
run_tests() {
    for test_function; do
        "$test_function"
        echo "ok $0: $test_function"
    done
}
