#!lua
--#fold
-- Adds to counters that have no bounds but those of int64, which INCRBY checks itself.
-- KEYS: a counter for each item
-- ARGV: the expiry of a new key, then a delta for each item
-- Reply: for each item, the new value
--#include core/includes/batch.lua
--#include core/includes/expiry.lua
return run_batch(#KEYS, nil, function(results, first)
    local call, keys, args = redis.call, KEYS, ARGV
    local when, text, varied = args[1], args[2], args[3]
    local expires, delta = when ~= '0', text + 0
    for i = first, #keys do
        local key = keys[i]
        if varied then
            text = args[1 + i]
            delta = expires and text + 0
        end
        local value = text == '1' and call('INCR', key) or call('INCRBY', key, text)
        if expires and value == delta then
            expire_new(key, when)
        end
        -- From 2^53 on Lua has rounded it.
        if value >= 9007199254740992 or value <= -9007199254740992 then
            value = call('GET', key)
        end
        results[i] = value
    end
end)
