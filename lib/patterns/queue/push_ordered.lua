#!lua
--#batch
--#repeatable
-- Adds jobs that have order keys.
--
-- KEYS          see includes/key_names.lua
-- ARGV[4i - 3]  item i's id
-- ARGV[4i - 2]  its payload
-- ARGV[4i - 1]  its request, as in push.lua
-- ARGV[4i]      the digest of its order key
-- Reply         as in push.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/all_or_each.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/results.lua
--#include patterns/queue/includes/same_push.lua
local now = server_us()
--#include patterns/queue/includes/pushed_record.lua

return all_or_each(#ARGV / 4, function(first, count)
    --#include patterns/queue/includes/changes.lua
    local args, before, ids, seen = ARGV, 4 * first - 4, {}, {}
    for i = 1, count do
        ids[i] = args[before + 4 * i - 3]
    end
    local replies, done = call('HMGET', records, unpack(ids)), call('HMGET', results, unpack(ids))
    for i = 1, count do
        local id, request = ids[i], args[before + 4 * i - 1]
        local existing = replies[i] or done[i] and unexpired(done[i], now)
        if existing or seen[id] then
            replies[i] = existing and result_if_same_push(existing, request) or 0
        else
            seen[id], replies[i] = true, 1
            changes.set_payload(id, args[before + 4 * i - 2])
            changes.start(id, pushed_record(request), 0, args[before + 4 * i])
        end
    end
    changes.commit(nil, true)
    return replies
end)
