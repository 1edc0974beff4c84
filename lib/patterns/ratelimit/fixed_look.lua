#!lua flags=no-writes
--#batch
-- KEYS: a counter for each item
-- ARGV: the caller's time in ms or ''
-- Reply: for each item what is spent; then the time in ms
--#include core/batch.lua
--#include core/time.lua
return run_batch(#KEYS, tonumber(ARGV[1]) or math.floor(server_us() / 1000), function(results, first)
    for i = first, #KEYS do
        results[i] = redis.call('GET', KEYS[i]) or 0
    end
end)
