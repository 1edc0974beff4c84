#!lua
--#option ordered
--#repeatable
-- Adds jobs that have no options, or in the variant ordered only an order key, when they are first sent.
-- It is a faster special case of push.lua.
--
-- KEYS          see includes/key_names.lua
-- ARGV[2i - 1]  item i's id, which is random
-- ARGV[2i]      its payload
-- ARGV[2n + i]  in the variant ordered, the digest of its order key
-- Reply         1
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/hashes.lua
--#include patterns/queue/includes/heads.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/sets.lua
-- The fields of includes/record.lua: ready, no lease and no attempts; priority 0 and no push token.
local BEFORE_SIZE, AFTER_SIZE = 'r------------\0\0\0\0', '\0--------'
local now = server_us()
--#include patterns/queue/includes/stamps.lua
require_command('ZADD', ready, '0', '')

--#if ordered
local orders_at = #ARGV / 3 * 2 + 1
local jobs, orders = { unpack(ARGV, 1, orders_at - 1) }, { unpack(ARGV, orders_at) }
local is_taken, head_count = taken_keys(orders), call('HLEN', heads)
call('ZCARD', waiting) -- Fails if it is of another type.
--#else
local jobs = ARGV
--#end

-- A random id exists only if something on the way has repeated the call. Storing its payload again then
-- changes nothing.
if add_to_hash(payloads, job_count, jobs) < #jobs / 2 then
    local all = jobs
    jobs = {}
    for i = 1, #all, 2 do
        if not call('HMGET', records, all[i])[1] then
            jobs[#jobs + 1], jobs[#jobs + 2] = all[i], all[i + 1]
            --#if ordered
            orders[#jobs / 2] = orders[(i + 1) / 2]
            --#end
        end
    end
    if #jobs == 0 then
        return 1
    end
end

-- Records replace the payloads in jobs. Stamps are consecutive, so only their last byte is made for each.
local char, pack = string.char, struct.pack
local stamp, size, record_start, stamp_start = first_free_stamp - 1
--#if ordered
local new_ready, new_heads, new_waiting = {}, {}, {}
local waiting_at, waiting_start = 0
--#else
local new_ready = { unpack(jobs) }
--#end
for i = 2, #jobs, 2 do
    stamp = stamp + 1
    local low, payload_size = stamp % 256, #jobs[i]
    if low == 0 or not stamp_start then
        stamp_start, size = pack('>I6', (stamp - low) / 256), nil
    end
    if payload_size ~= size then
        size = payload_size
        record_start = pack('>c0I4c0I7c0', BEFORE_SIZE, size, AFTER_SIZE, now, stamp_start)
        --#if ordered
        waiting_start = pack('>c0c0I7', 'w', record_start:sub(TOKEN_AT, STAMP_AT - 1), now)
        --#end
    end
    local last_byte = char(low)
    --#if ordered
    local id, order = jobs[i - 1], orders[i / 2]
    if is_taken[order] then -- The extras are as pack_extras() makes them.
        waiting_at = waiting_at + 2
        jobs[i] = waiting_start .. '\0\16' .. order .. '\7' .. stamp_start .. last_byte
        new_waiting[waiting_at - 1], new_waiting[waiting_at] = '0', order .. stamp_start .. last_byte .. id
    else
        local at = i - waiting_at
        jobs[i] = record_start .. last_byte .. '\0\16' .. order .. '\0'
        new_ready[at - 1], new_ready[at] = '0', stamp_start .. last_byte .. id
        is_taken[order], new_heads[at - 1], new_heads[at] = true, order, id
    end
    --#else
    jobs[i] = record_start .. last_byte
    new_ready[i - 1] = '0'
    new_ready[i] = stamp_start .. last_byte .. jobs[i - 1]
    --#end
end
add_to_hash(records, job_count, jobs)
add_to_set(ready, ready_count, new_ready)
--#if ordered
add_to_set(waiting, waiting_count, new_waiting)
add_heads(new_heads, head_count)
save_state(stamp, #new_heads > 0)
--#else
save_state(stamp, true)
--#end
return 1
