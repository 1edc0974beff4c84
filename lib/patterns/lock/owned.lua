--#include core/batch.lua
-- Runs act(lock, value) for each of KEYS that its item's owner holds, and replies 1 or 0 for each.
local function for_each_owned(act)
    return run_batch(#KEYS, nil, function(results, first)
        for i = first, #KEYS do
            local value, owner = redis.call('GET', KEYS[i]), ARGV[1 + i]
            local owned = value and value:sub(1, #owner + 1) == owner .. ' '
            if owned then
                act(KEYS[i], value)
            end
            results[i] = owned and 1 or 0
        end
    end)
end
