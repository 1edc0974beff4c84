#!lua flags=no-writes
--#batch
-- Tells whether members are online.
--
-- KEYS[i]      item i's room
-- ARGV[1]      the caller's time in ms, or ''
-- ARGV[1 + i]  item i's member
-- Reply        for each item, 1 if it is online, else 0
--#include core/includes/batch.lua
--#include patterns/presence/includes/now.lua
--#include patterns/presence/includes/future.lua
return run_batch(#KEYS, nil, function(results, first)
    for i = first, #KEYS do
        local deadline = redis.call('ZSCORE', KEYS[i], ARGV[1 + i])
        results[i] = deadline and deadline + 0 >= now + 1 and not future_limit(deadline) and 1 or 0
    end
end)
