--#defines call_all
--#include patterns/queue/includes/key_names.lua

-- Calls command on key with the words of list, unless it is empty. It passes 4,000 at a time, because
-- unpack fails near 8,000 values. If the replies are arrays, it returns them joined.
local function call_all(command, key, list)
    local length = #list
    local joined = length > 0 and call(command, key, unpack(list, 1, length < 4000 and length or 4000)) or {}
    for from = 4001, length, 4000 do
        local reply = call(command, key, unpack(list, from, math.min(from + 3999, length)))
        for i = 1, type(reply) == 'table' and #reply or 0 do
            joined[from + i - 1] = reply[i]
        end
    end
    return joined
end
