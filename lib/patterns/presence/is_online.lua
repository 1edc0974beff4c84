#!lua flags=no-writes
--#batch
-- KEYS: a room for each item
-- ARGV: see now.lua; then a member for each item
-- Reply: for each item, 1 if it is online
--#include core/includes/batch.lua
--#include patterns/presence/includes/now.lua
return run_batch(#KEYS, nil, function(results, first)
    for i = first, #KEYS do
        local deadline = redis.call('ZSCORE', KEYS[i], ARGV[1 + i])
        results[i] = deadline and deadline + 0 > now and 1 or 0
    end
end)
