#!/bin/sh
# Installs what the build, the demo and the tests lack: deps.sh [--lint]
# With --lint, also what `make lint` and .ci/run need. Without apt it lists what to install.
set -eu

packages=
wanted=

has() {
    command -v "$1" >/dev/null
}

has_library() {
    ${PKG_CONFIG:-pkg-config} --exists "$@" 2>/dev/null
}

compiles() {
    language=$1
    shift
    printf '#include <stdio.h>\nint main(void) { return 0; }\n' |
        "$@" -x "$language" -o "$scratch/probe" - 2>/dev/null
}

has_libfuzzer() {
    echo 'int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return 0; }' |
        clang -fsanitize=fuzzer,address,undefined -x c -o "$scratch/probe" - 2>/dev/null
}

server() {
    command -v "${REDIS_SERVER:-redis-server}" || command -v valkey-server ||
        command -v redis-check-rdb
}

# need DEBIAN_PACKAGE DESCRIPTION TEST...
need() {
    package=$1 description=$2
    shift 2
    if ! "$@" >/dev/null; then
        packages="$packages $package"
        wanted="$wanted  $description
"
    fi
}

# shellcheck disable=SC2086 # CC and CXX may hold arguments.
survey() {
    packages='' wanted=''
    need 'gcc libc6-dev' 'a C11 compiler' compiles c ${CC:-cc}
    need make 'GNU make' has make
    need g++ 'a C++ compiler (tests)' compiles c++ ${CXX:-g++}
    need pkg-config pkg-config has "${PKG_CONFIG:-pkg-config}"
    need libhiredis-dev 'hiredis 0.14.1 or later, with headers' has_library hiredis
    need libuv1-dev 'libuv, with headers' has_library libuv
    need libssl-dev 'OpenSSL, with headers' has_library libssl libcrypto
    need libmicrohttpd-dev 'libmicrohttpd, with headers (demo)' has_library libmicrohttpd
    need libevent-dev 'libevent, with headers (tests)' has_library libevent
    need libglib2.0-dev 'GLib, with headers (tests)' has_library glib-2.0
    need check 'Check (tests)' has_library check
    need libsqlite3-dev 'SQLite, with headers (lessons)' has_library sqlite3
    need cmake 'CMake (tests)' has cmake
    need jq 'jq (tests)' has jq
    need curl 'curl (demo)' has curl
    need openssl 'the openssl command (tests)' has openssl
    # redis-tools holds the server's program, and unlike redis-server it starts no service.
    need redis-tools 'Redis 7.0 or later, or Valkey (demo and tests; it need not run)' server
    need redis-tools 'redis-cli or valkey-cli (tests)' eval 'has redis-cli || has valkey-cli'
    [ "$mode" = --lint ] || return 0
    need clang clang has clang
    need libclang-rt-dev "clang's libFuzzer and sanitizers" has_libfuzzer
    need abigail-tools "libabigail's abidw and abidiff" has abidiff
    need clang-format clang-format has clang-format
    need clang-tidy clang-tidy has clang-tidy
    need lua-check luacheck has luacheck
    need shellcheck shellcheck has shellcheck
    need musl-tools musl-gcc has musl-gcc
    need mawk mawk has mawk
    need gawk gawk has gawk
}

# shellcheck disable=SC2086 # Both variables are lists of words.
install_packages() {
    sudo=
    if [ "$(id -u)" != 0 ]; then
        has sudo || give_up "As root, run: apt-get install$packages"
        sudo=sudo
    fi
    echo "Installing:$packages"
    # One unreachable source fails the update, though the others may have all that is needed.
    $sudo apt-get update -qq || :
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        -o DPkg::Lock::Timeout=120 $packages
}

give_up() {
    printf 'Missing:\n%s%s\n' "$wanted" "$1" >&2
    exit 1
}

# The link makes redis-check-rdb answer as the server.
check_server_version() {
    ln -s "$(server)" "$scratch/redis-server"
    major=$("$scratch/redis-server" --version | sed -n 's/.* v=\([0-9]*\)\..*/\1/p')
    if [ "${major:-7}" -lt 7 ]; then
        wanted="  Redis 7.0 or later, or Valkey: $(server) is version $major
"
        give_up 'Install a newer server, and name it with REDIS_SERVER=/path/to/redis-server.'
    fi
}

mode=${1:-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

survey
if [ -n "$packages" ] && has apt-get; then
    install_packages
    survey
fi
[ -z "$packages" ] || give_up "Install these with your system's package manager."
check_server_version
echo 'All dependencies are installed.'
