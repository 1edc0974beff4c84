#!/bin/sh
# Tests `make deps` on a pretended machine without pkg-config. Nothing is really installed.
set -eu
# shellcheck source=test/shell.sh
. test/shell.sh

unset MAKEFLAGS MFLAGS
real_pkg_config=$(command -v "${PKG_CONFIG:-pkg-config}")
export PKG_CONFIG="$scratch/bin/new-pkg-config"
PATH=$scratch/bin:$PATH
mkdir "$scratch/bin"

# pretend COMMAND SHELL_CODE
pretend() {
    printf '#!/bin/sh\n%s\n' "$2" >"$scratch/bin/$1"
    chmod +x "$scratch/bin/$1"
}

# make_fails PART_OF_MESSAGE MAKE_ARGUMENT...
make_fails() {
    part=$1
    shift
    if output=$(make "$@" 2>&1); then fail "make $* succeeded"; fi
    contains "make $*" "$output" "$part"
}

a_missing_library_names_the_mend() {
    make_fails 'make deps' BUILD="$scratch/build"
}

what_stays_missing_is_listed() {
    pretend apt-get :
    make_fails 'libuv, with headers' deps
}

an_old_server_is_refused() {
    pretend old-server 'echo "Redis server v=6.0.16 sha=00000000:0"'
    make_fails 'is version 6' deps PKG_CONFIG="$real_pkg_config" REDIS_SERVER=old-server
}

later_goals_wait_for_the_packages() {
    pretend apt-get "echo \"\$*\" >>'$scratch/apt.log'
        [ \"\$1\" = update ] || ln -s '$real_pkg_config' '$PKG_CONFIG'"
    make -s -j4 BUILD="$scratch/build" deps warnings/examples/async.c >/dev/null
    contains 'apt-get' "$(cat "$scratch/apt.log")" 'pkg-config libhiredis-dev libuv1-dev'
}

nothing_is_installed_twice() {
    rm "$scratch/apt.log"
    make deps >/dev/null
    [ ! -e "$scratch/apt.log" ] || fail 'apt-get ran again'
}

pretend sudo 'exec "$@"'
run_tests a_missing_library_names_the_mend what_stays_missing_is_listed an_old_server_is_refused \
    later_goals_wait_for_the_packages nothing_is_installed_twice
