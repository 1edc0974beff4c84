#!lua
--#batch
--#lone
--#option ordered
--#repeatable
-- Adds jobs; in the variant ordered, jobs that have order keys. It is a faster special case of
-- changes.start() in includes/changes.lua.
--
-- KEYS          see includes/key_names.lua
-- ARGV[3i - 2]  item i's id
-- ARGV[3i - 1]  its payload
-- ARGV[3i]      its request: its record up to PUSHED_AT, and then its delay in ms, if it has one. In the
--               variant ordered, the digest of its order key comes first
-- Reply         for each item, 1 if this push added the job, now or when it was first sent, else 0
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/hashes.lua
--#include patterns/queue/includes/heads.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/results.lua
--#include patterns/queue/includes/same_push.lua
--#include patterns/queue/includes/sets.lua
local now = server_us()
--#include patterns/queue/includes/stamps.lua
local args, pack, sub = ARGV, struct.pack, string.sub
local pushed = pack('>I7', now)

--#if lone and not ordered
local id, request, stamp = args[1], args[3], first_free_stamp
local existing = call('HMGET', records, id)[1] or unexpired(call('HMGET', results, id)[1], now)
if existing then
    return result_if_same_push(existing, request)
end
--#inline patterns/queue/includes/new_job.lua
require_command('ZADD', ready, '0', '')
add_to_hash(payloads, job_count, { id, args[2] })
add_to_hash(records, job_count, { id, record })
add_to_set(due and delayed or ready, due and delayed_count or ready_count, { score, member })
save_state(stamp, true)
return 1

--#else
--#include patterns/queue/includes/all_or_each.lua
-- The counts and the stamp are valid for every run: if the ACL refuses one new job, it refuses them all.
local reply = all_or_each(#args / 3, function(first, count)
    local ids, before = { unpack(args, 1, count) }, 3 * first - 3 -- Allocates the list at its full size.
    for i = 1, count do
        ids[i] = args[before + 3 * i - 2]
    end
    local replies, done = call('HMGET', records, unpack(ids)), call('HMGET', results, unpack(ids))
    local new_records, new_payloads, new_ready, new_delayed, seen = {}, {}, {}, {}, {}
    local stamp, at = first_free_stamp - 1, 0
    --#if ordered
    local orders, new_heads, new_waiting = { unpack(ids) }, {}, {}
    for i = 1, count do
        orders[i] = sub(args[before + 3 * i], 1, ORDER_SIZE)
    end
    local is_taken, head_count = taken_keys(orders), call('HLEN', heads)
    call('ZCARD', waiting) -- Fails if it is of another type.
    --#end

    for i = 1, count do
        --#if ordered
        local id, request, order = ids[i], sub(args[before + 3 * i], ORDER_SIZE + 1), orders[i]
        --#else
        local id, request = ids[i], args[before + 3 * i]
        --#end
        local existing = replies[i] or done[i] and unexpired(done[i], now)
        if existing or seen[id] then
            replies[i] = existing and result_if_same_push(existing, request) or 0
        else
            stamp, at, seen[id], replies[i] = stamp + 1, at + 2, true, 1
            new_payloads[at - 1], new_payloads[at] = id, args[before + 3 * i - 1]
            --#if ordered
            if is_taken[order] then -- The extras are as pack_extras() makes them.
                local place, delay_ms, last = pack('>I7', stamp), sub(request, PUSHED_AT), #new_waiting
                new_records[at - 1], new_records[at] = id, 'w' .. sub(request, TOKEN_AT, PUSHED_AT - 1) .. pushed
                    .. (delay_ms == '' and pushed or pack('>I7', now + delay_ms * 1000))
                    .. '\0\16' .. order .. '\7' .. place
                new_waiting[last + 1], new_waiting[last + 2] = '0', order .. place .. id
            else
                --#inline patterns/queue/includes/new_job.lua
                local list = due and new_delayed or new_ready
                new_records[at - 1], new_records[at] = id, record .. '\0\16' .. order .. '\0'
                list[#list + 1], list[#list + 2] = score, member
                is_taken[order], new_heads[#new_heads + 1], new_heads[#new_heads + 2] = true, order, id
            end
            --#else
            --#inline patterns/queue/includes/new_job.lua
            local list = due and new_delayed or new_ready
            new_records[at - 1], new_records[at] = id, record
            list[#list + 1], list[#list + 2] = score, member
            --#end
        end
    end

    if at > 0 then
        require_command('ZADD', ready, '0', '')
        add_to_hash(payloads, job_count, new_payloads)
        add_to_hash(records, job_count, new_records)
        add_to_set(ready, ready_count, new_ready)
        add_to_set(delayed, delayed_count, new_delayed)
        --#if ordered
        add_to_set(waiting, waiting_count, new_waiting)
        add_heads(new_heads, head_count)
        save_state(stamp, #new_heads > 0)
        --#else
        save_state(stamp, true)
        --#end
    end
    return replies
end)
--#if lone
return reply[1]
--#else
return reply
--#end
--#end
