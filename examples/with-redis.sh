#!/bin/sh
# Runs a command with REDIS_URL naming a new, private Redis: with-redis.sh COMMAND [ARGUMENT...]
set -eu
# shellcheck source=examples/servers.sh
. "$(dirname "$0")/servers.sh"

start_redis
"$@"
