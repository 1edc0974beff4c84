#!lua flags=allow-oom
--#batch
-- Everything that takes a receipt. It is one script so that all of a worker's calls can be fused.
--
-- KEYS          see includes/keys.lua
-- ARGV[1]       see includes/settings.lua
-- ARGV[2i]      item i's id
-- ARGV[2i + 1]  its leased record up to ATTEMPTS_AT, and then its action:
--                   nothing                          acknowledge
--                   'e'                              extend
--                   'g', a delay in ms               give back
--                   'f', a byte of jitter, a reason  fail
--                   'r', a reason                    reject
-- Reply         for each item, 1 if its receipt was valid, else 0
--#include core/includes/permission.lua
--#include patterns/queue/includes/all_or_each.lua
--#include patterns/queue/includes/record.lua

return all_or_each((#ARGV - 1) / 2, function(first, count)
    --#include patterns/queue/includes/keys.lua
    --#include patterns/queue/includes/state.lua
    local args, sub, before = ARGV, string.sub, 2 * first - 2
    local ids = { unpack(args, 1, count) } -- Allocates the list at its full size.
    for i = 1, count do
        ids[i] = args[before + 2 * i]
    end

    local results = call('HMGET', records, unpack(ids))
    local settled, acked, ack_count = {}, ids, 0 -- acked overwrites the ids that have been read.
    local extended, returned
    for i = 1, count do
        local id, record, request = ids[i], results[i], args[before + 2 * i + 1]
        local head = record and not settled[id] and sub(record, 1, ATTEMPTS_AT - 1)
        results[i] = 1
        if head == request then
            ack_count = ack_count + 1
            settled[id], acked[ack_count] = true, id
        elseif head ~= sub(request, 1, ATTEMPTS_AT - 1) then
            results[i] = 0
        elseif sub(request, ATTEMPTS_AT) == 'e' then
            extended = extended or {}
            extended[#extended + 1], extended[#extended + 2] = false, id -- The score is filled in below.
        else
            returned = returned or {}
            settled[id], returned[#returned + 1] = true, { id, record, sub(request, ATTEMPTS_AT) }
        end
    end

    if ack_count > 0 then
        require_command('HDEL', records, '')
    end
    if extended or returned then
        --#include core/includes/time.lua
        --#include patterns/queue/includes/settings.lua
        local now = server_us()
        if extended then
            require_command('ZADD', leased, '0', '')
            local lease_end = string.format('%d', now + setting(LEASE_MS) * 1000)
            for i = 1, #extended, 2 do
                extended[i] = lease_end
            end
        end
        if returned then
            --#include patterns/queue/includes/changes.lua
            --#include patterns/queue/includes/return_job.lua
            for i = 1, #returned do
                return_job(unpack(returned[i]))
            end
            changes.commit(setting(MAX_DEAD), true)
        end
    end
    if ack_count > 0 then
        call('ZREM', leased, unpack(acked, 1, ack_count))
        call('HDEL', records, unpack(acked, 1, ack_count))
        call('HDEL', payloads, unpack(acked, 1, ack_count))
    end
    if extended then
        call('ZADD', leased, 'XX', 'GT', unpack(extended)) -- XX, as a later item may have settled the job.
    end
    return results
end)
