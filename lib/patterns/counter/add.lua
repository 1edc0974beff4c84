#!lua
--#fold
--#lone
-- Adds to counters that expire, and have no bounds but those of int64.
--
-- KEYS[i]      item i's counter
-- ARGV[1]      the expiry of a new key: see core/includes/decode_expiry.lua
-- ARGV[1 + i]  item i's delta; ARGV[2] alone if all are equal
-- Reply        for each item, the new value: see includes/increment.lua
--#include core/includes/batch.lua
local when = ARGV[1]
--#include patterns/counter/includes/can_expire.lua
--#if lone
local key, delta, amount = KEYS[1], ARGV[2], ARGV[2] + 0
--#inline patterns/counter/includes/add_unguarded.lua
return reply
--#else
return run_batch(#KEYS, nil, function(results, first)
    local keys, args = KEYS, ARGV
    local delta, amount, deltas_differ = args[2], args[2] + 0, args[3]
    for i = first, #keys do
        local key = keys[i]
        if deltas_differ then
            delta, amount = args[1 + i], args[1 + i] + 0
        end
--#inline patterns/counter/includes/add_unguarded.lua
        results[i] = reply
    end
end)
--#end
