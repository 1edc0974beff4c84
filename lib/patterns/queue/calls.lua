--#include patterns/queue/keys.lua
-- Calls command on key with the words of list, in parts because unpack fails near 8,000 values. If
-- the replies are arrays, it returns them joined.
local function call_all(command, key, list)
    local joined = {}
    for from = 1, #list, 4000 do
        local reply = call(command, key, unpack(list, from, math.min(from + 3999, #list)))
        if from == 1 then
            joined = reply
        elseif type(reply) == 'table' then
            for i = 1, #reply do
                joined[from + i - 1] = reply[i]
            end
        end
    end
    return joined
end
