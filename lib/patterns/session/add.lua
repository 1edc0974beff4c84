#!lua
--#batch
--#lone
-- Adds to integer fields of sessions.
--
-- KEYS[i]       item i's session
-- ARGV[1]       max_bytes
-- ARGV[3i - 1]  item i's field
-- ARGV[3i]      the label that precedes the number in its stored value
-- ARGV[3i + 1]  its delta
-- Reply         for each item: the sum as text, or the values of the hash if there is no session
--#include core/includes/batch.lua
--#include core/includes/number.lua
--#include patterns/session/includes/fields.lua
--#include patterns/session/includes/record.lua
local EXACT_DIGITS = 15

-- Returns the sum as text, or an error, and leaves the field as it was.
local function sum_of(key, field, stored, number, delta)
    local is_short = #number <= EXACT_DIGITS and #delta <= EXACT_DIGITS
    if is_short and (number == '0' or string.find(number, '^%-?[1-9]%d*$')) then
        return int(number + delta)
    end
    -- Only the server can add any two int64s, so the field holds the bare number for a moment.
    redis.call('HSET', key, field, number)
    local outcome = redis.pcall('HINCRBY', key, field, delta)
    local sum = type(outcome) == 'table' and outcome or redis.call('HGET', key, field)
    redis.call('HSET', key, field, stored)
    return sum
end

local function add(key, field, label, delta)
    local head, size = read_record(key, RECORD_SIZE)
    if not head then
        return size
    end
    local stored = redis.call('HGET', key, field)
    local sum = stored and sum_of(key, field, stored, string.sub(stored, #label + 1), delta) or delta
    if type(sum) == 'table' then
        return sum
    end
    local growth = field_size(field, #label + #sum) - field_size(field, stored and #stored or 0)
    local refused = too_large(size, growth, ARGV[1])
    if refused then
        return refused
    elseif growth == 0 then
        redis.call('HSET', key, field, label .. sum)
    else
        redis.call('HSET', key, field, label .. sum, 't', resized_record(head, size, growth))
    end
    return sum
end

--#if lone
return add(KEYS[1], ARGV[2], ARGV[3], ARGV[4])
--#else
return run_batch(#KEYS, nil, function(results, first)
    for i = first, #KEYS do
        results[i] = add(KEYS[i], ARGV[3 * i - 1], ARGV[3 * i], ARGV[3 * i + 1])
    end
end)
--#end
