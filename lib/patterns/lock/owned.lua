--#include core/includes/batch.lua
-- Returns the reply, 1 or 0 for each of KEYS as its item's owner holds it, and the locks that are held
-- with their values. With once, only the first of several items for one lock counts.
local function find_owned(once)
    local values, owned, value_of = redis.call('MGET', unpack(KEYS)), {}, {}
    local reply = run_batch(#KEYS, nil, function(results, first)
        local keys, args, sub = KEYS, ARGV, string.sub
        for i = first, #keys do
            local lock, owner = keys[i], args[1 + i] .. ' '
            local value = values[i] or redis.call('GET', lock) -- MGET hides a key of another type.
            results[i] = 0
            if value and sub(value, 1, #owner) == owner and not (once and value_of[lock]) then
                results[i], owned[#owned + 1], value_of[lock] = 1, lock, value
            end
        end
    end)
    return reply, owned, value_of
end
