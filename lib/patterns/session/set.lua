#!lua
--#batch
--#lone
-- Sets fields of sessions.
--
-- KEYS[i]    item i's session
-- ARGV[1]    max_bytes
-- ARGV[2..]  each item's names and values; all items have equally many
-- Reply      for each item: 1, or the values of the hash if there is no session
--#include core/includes/batch.lua
--#include patterns/session/includes/fields.lua
--#include patterns/session/includes/record.lua
local function set(key, first, last)
    local head, size = read_record(key, RECORD_SIZE)
    if not head then
        return size
    end
    local growth = growth_of(key, first, last)
    local refused = too_large(size, growth, ARGV[1])
    if not refused then
        write_fields(key, first, last, resized_record(head, size, growth))
    end
    return refused or 1
end

--#if lone
return set(KEYS[1], 2, #ARGV)
--#else
local each = (#ARGV - 1) / #KEYS
return run_batch(#KEYS, nil, function(results, first)
    for i = first, #KEYS do
        results[i] = set(KEYS[i], 2 + (i - 1) * each, 1 + i * each)
    end
end)
--#end
