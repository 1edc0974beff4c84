--#include core/includes/batch.lua
--#include core/includes/time.lua
-- A semaphore is a sorted set of owners, scored by when their leases end.
local now = math.floor(server_us() / 1000)

-- Replies with act(semaphore, owner) for each item. Owners are the last arguments.
local function for_each_permit(act)
    return run_batch(#KEYS, nil, function(results, first)
        for i = first, #KEYS do
            results[i] = act(KEYS[i], ARGV[#ARGV - #KEYS + i])
        end
    end)
end

local function holds(key, owner)
    return (tonumber(redis.call('ZSCORE', key, owner)) or 0) > now
end
