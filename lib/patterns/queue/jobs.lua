--#include patterns/queue/calls.lua
-- Reads the records of ids, and shortens both to what fits in one reply. Each that stays is replaced by
-- change(record, attempts), if that is given.
local function records_that_fit(ids, change)
    local found, bytes, numbers_of = call_all('HMGET', records, ids), 0, struct.unpack
    for i = 1, #ids do
        if bytes >= 16 * 1024 * 1024 then
            ids[i], found[i] = nil, nil
        else
            local record = found[i]
            local attempts, payload_size = numbers_of('>I4I4', record, 14)
            bytes = bytes + #record + payload_size
            found[i] = change and change(record, attempts) or record
        end
    end
    return found
end
