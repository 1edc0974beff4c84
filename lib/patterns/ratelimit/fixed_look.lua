#!lua flags=no-writes
--#batch
-- KEYS: a counter for each item
-- ARGV: the caller's time in ms or ''
-- Reply: for each item what is spent; then the time in ms
--#include core/each.lua
--#include core/time.lua
local results = each(#KEYS, function(i)
    return redis.call('GET', KEYS[i]) or 0
end)
results[#KEYS + 1] = tonumber(ARGV[1]) or math.floor(server_us() / 1000)
return results
