#!lua
-- Sets fields in N sessions of one user: in all of them, or in none.
--
-- KEYS[1]        the user's index
-- KEYS[1 + i]    session i
-- ARGV[i]        its entry in the index
-- ARGV[N + 1]    max_bytes
-- ARGV[N + 2]    how many entries the index had when it was read
-- ARGV[N + 3..]  names and values
-- Reply          how many sessions were updated, and 0; or 0 and 1 if the index must be read again,
--                because a session may have moved to another key
--#include patterns/session/includes/fields.lua
--#include patterns/session/includes/record.lua
local count, records, updated = #KEYS - 1, {}, 0
local max_bytes, first_field = ARGV[count + 1], count + 3
local index_grew = redis.call('ZCARD', KEYS[1]) > ARGV[count + 2] + 0
for i = 1, count do
    if not redis.call('ZSCORE', KEYS[1], ARGV[i]) then
        return { 0, 1 }
    end
    local head, size = read_record(KEYS[1 + i], RECORD_SIZE)
    if head then
        local growth = growth_of(KEYS[1 + i], first_field, #ARGV)
        local refused = too_large(size, growth, max_bytes)
        if refused then
            return refused
        end
        records[i] = resized_record(head, size, growth)
    elseif index_grew then -- A login may be copying this session's fields to a new one.
        return { 0, 1 }
    end
end
for i, record in pairs(records) do
    write_fields(KEYS[1 + i], first_field, #ARGV, record)
    updated = updated + 1
end
return { updated, 0 }
