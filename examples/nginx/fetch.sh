#!/bin/sh
# Unpacks Debian's or Ubuntu's packages into a directory: fetch.sh DIRECTORY PACKAGE...
# Nothing is installed, so it needs no root and starts no service.
set -eu

directory=$1
shift
if ! command -v apt-get >/dev/null; then
    echo "Without apt, set NGINX_PROGRAM and NGINX_SOURCE: see docs/nginx.md." >&2
    exit 1
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

apt_get() {
    (cd "$scratch" && apt-get -qq -o APT::Sandbox::User="$(id -un)" "$@")
}

with_own_lists() {
    apt_get -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch/cache" "$@"
}

echo "Unpacking into $directory: $*"
# On a new machine the system's package lists are missing or stale, and only root can update them.
if ! apt_get download "$@" 2>/dev/null; then
    mkdir -p "$scratch/lists/partial" "$scratch/cache"
    # One unreachable source fails the update, though the others may have all that is needed.
    with_own_lists update || :
    with_own_lists download "$@"
fi
mkdir -p "$directory"
for package in "$scratch"/*.deb; do
    dpkg -x "$package" "$directory"
done
