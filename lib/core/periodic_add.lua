#!lua
--#batch
-- Adds members to sets or HyperLogLogs.
--
-- KEYS[i]    item i's set or HyperLogLog
-- ARGV[1]    the command: SADD or PFADD
-- ARGV[2]    the expiry of a new key (see includes/expiry.lua)
-- ARGV[3..]  each item's members; all items have equally many
-- Reply      for each item, the sum of the command's replies
--#include core/includes/batch.lua
--#include core/includes/expiry.lua
--#include core/includes/spread.lua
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
