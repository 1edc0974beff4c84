--#defines each_lease
--#include core/includes/batch.lua

-- Returns the script's reply, with act(key, owner) for each item. Owners are the last arguments.
local function each_lease(act)
    --#if lone
    return act(KEYS[1], ARGV[#ARGV])
    --#else
    return run_batch(#KEYS, nil, function(results, first)
        local keys, args, shared = KEYS, ARGV, #ARGV - #KEYS
        for i = first, #keys do
            results[i] = act(keys[i], args[shared + i])
        end
    end)
    --#end
end
