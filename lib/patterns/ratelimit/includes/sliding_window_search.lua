-- Reading and searching a sliding window's entries. These functions cost time to define, so a check inlines them only
-- on its rare paths.
--#defines read_entry, find_entry
--#needs key, call, format
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
local function read_entry(member)
    return struct.unpack(ENTRY, #member == ENTRY_SIZE and member or error({ err = NOT_A_LIMIT }))
end

-- Returns the first entry, from start on, by whose end the total has grown by growth.
local function find_entry(start, growth)
    local _, start_total, end_total = read_entry(start)
    if (end_total - start_total) % EXACT >= growth then
        return start
    end
    local low, high, found = call('ZRANK', key, start) + 1, call('ZCARD', key) - 1, nil
    while low <= high do
        local middle = math.floor((low + high) / 2)
        local rank = format('%d', middle)
        local member = call('ZRANGE', key, rank, rank)[1]
        if (select(3, read_entry(member)) - start_total) % EXACT >= growth then
            high, found = middle - 1, member
        else
            low = middle + 1
        end
    end
    return found or call('ZRANGE', key, '-1', '-1')[1]
end
