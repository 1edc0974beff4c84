#!lua flags=no-writes
--#fold
-- Checks without spending. decide.lua gives KEYS, ARGV and the reply.
--#include patterns/ratelimit/decide.lua
return decide(false)
