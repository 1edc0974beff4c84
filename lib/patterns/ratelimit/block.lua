#!lua
-- Blocks a subject, in place of any earlier block.
--
-- KEYS[1]  the subject's block
-- ARGV[1]  for how many ms, or -1 for ever
-- ARGV[2]  the caller's time in ms, or ''
-- Reply    0
--#include core/includes/time.lua
local write, format, block_key, block_ms, clock = redis.call, string.format, KEYS[1], ARGV[1] + 0, tonumber(ARGV[2])
local now = clock or math.floor(server_us() / 1000)
redis.call('GET', block_key) -- Fails on a key of another type, which SET would replace.
--#include patterns/ratelimit/includes/write_block.lua
return 0
