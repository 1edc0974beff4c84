--#include patterns/queue/calls.lua
-- Reads the records of ids, and shortens both to what fits in one reply.
local function records_that_fit(ids)
    local found, bytes = call_all('HMGET', records, ids), 0
    for i = 1, #ids do
        if bytes >= 16 * 1024 * 1024 then
            ids[i], found[i] = nil, nil
        else
            bytes = bytes + #found[i] + struct.unpack('<d', found[i], 38)
        end
    end
    return found
end
