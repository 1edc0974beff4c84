#!lua
-- KEYS: the subject's block
-- ARGV: duration in ms or -1, the caller's time in ms or ''
-- Reply: 0
--#include core/includes/time.lua
--#include patterns/ratelimit/blocks.lua
local clock = tonumber(ARGV[2])
redis.call('GET', KEYS[1]) -- SET would replace a key of another type.
write_block(KEYS[1], clock or math.floor(server_us() / 1000), ARGV[1] + 0, clock and 3600000 or 0)
return 0
