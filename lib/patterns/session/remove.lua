#!lua flags=allow-oom
--#batch
--#lone
-- Removes fields of sessions.
--
-- KEYS[i]    item i's session
-- ARGV[1..]  each item's names, none twice; all items have equally many
-- Reply      for each item: the stored value of its last field, or 1 if that was absent; or the values
--            of the hash if there is no session
--#include core/includes/batch.lua
--#include core/includes/permission.lua
--#include patterns/session/includes/fields.lua
--#include patterns/session/includes/record.lua
local function remove(key, first, last)
    local head, size = read_record(key, RECORD_SIZE)
    if not head then
        return size
    end
    local growth, value = 0, false
    for i = first, last do
        value = redis.call('HGET', key, ARGV[i])
        if value then
            if growth == 0 then
                require_command('HSET', key, '', '')
            end
            redis.call('HDEL', key, ARGV[i])
            growth = growth - field_size(ARGV[i], #value)
        end
    end
    if growth ~= 0 then
        redis.call('HSET', key, 't', resized_record(head, size, growth))
    end
    return value or 1
end

--#if lone
return remove(KEYS[1], 1, #ARGV)
--#else
local each = #ARGV / #KEYS
return run_batch(#KEYS, nil, function(results, first)
    for i = first, #KEYS do
        results[i] = remove(KEYS[i], 1 + (i - 1) * each, i * each)
    end
end)
--#end
