#!lua
--#batch
-- Adds members to sets or HyperLogLogs.
-- KEYS: one for each item
-- ARGV: the command, the expiry of a new key, then equally many members for each item
-- Reply: for each item, the sum of the command's replies
--#include core/batch.lua
--#include core/dated.lua
--#include core/spread.lua
return run_batch(#KEYS, nil, function(results, first)
    local call, keys, args = redis.call, KEYS, ARGV
    local command, when, each = args[1], args[2], (#args - 2) / #keys
    for i = first, #keys do
        local key, last = keys[i], 2 + i * each
        local added = each == 1 and call(command, key, args[last]) or spread(command, key, last - each + 1, last)
        if added > 0 then
            expire_new(key, when)
        end
        results[i] = added
    end
end)
