#!lua
-- Sets fields in sessions of one user, all or none.
-- KEYS: the user's index, then the sessions
-- ARGV: their entries in the index, the most bytes, how many entries the index had, then names and values
-- Reply: how many were alive, and 1 if nothing was done because one may live on elsewhere, else 0
--#include patterns/session/includes/fields.lua
local count, records, updated = #KEYS - 1, {}, 0
local most, grown = ARGV[count + 1], redis.call('ZCARD', KEYS[1]) > ARGV[count + 2] + 0
for i = 1, count do
    if not redis.call('ZSCORE', KEYS[1], ARGV[i]) then
        return { 0, 1 }
    end
    records[i] = read_record(KEYS[i + 1])
    if not records[i] and grown then -- A login may be carrying its fields to a newcomer.
        return { 0, 1 }
    elseif records[i] and resize(KEYS[i + 1], records[i], count + 3, #ARGV) > 0 and records[i].size > most + 0 then
        return { err = 'RANGE a session would pass max_bytes, which is ' .. most }
    end
end
for i, record in pairs(records) do
    write_fields(KEYS[i + 1], count + 3, #ARGV)
    write_record(KEYS[i + 1], record)
    updated = updated + 1
end
return { updated, 0 }
