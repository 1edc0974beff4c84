#!lua
--#batch
--#lone
-- Adds members to sets or HyperLogLogs.
--
-- KEYS[i]    item i's set or HyperLogLog
-- ARGV[1]    the command: SADD or PFADD
-- ARGV[2]    the expiry of a new key: see prepare_expiry() in includes/expiry.lua
-- ARGV[3..]  for each item: its number of members, and then those
-- Reply      for each item, the sum of the command's replies
--#include core/includes/batch.lua
--#include core/includes/expiry.lua
--#include core/includes/spread.lua
local command, when = ARGV[1], ARGV[2]

local function add(key, first, last, new_expiry)
    local added = first == last and redis.call(command, key, ARGV[last]) or spread(command, key, first, last)
    if new_expiry then
        expire(key, new_expiry)
    end
    return added
end

--#if lone
return add(KEYS[1], 4, #ARGV, prepare_expiry(KEYS[1], when))
--#else
local has_expiry, last = {}, 2
return run_batch(#KEYS, nil, function(results, first_item)
    for i = first_item, #KEYS do
        local key, first = KEYS[i], last + 2
        last = last + 1 + ARGV[last + 1]
        results[i] = add(key, first, last, not has_expiry[key] and prepare_expiry(key, when))
        has_expiry[key] = true
    end
end)
--#end
