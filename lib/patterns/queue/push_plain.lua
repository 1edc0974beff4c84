#!lua
--#repeatable
-- Adds jobs that have no options, when they are first sent. It is a faster special case of push.lua.
--
-- KEYS          see includes/key_names.lua
-- ARGV[2i - 1]  item i's id, which is random
-- ARGV[2i]      its payload
-- Reply         1
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/hashes.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/sets.lua
-- The fields of includes/record.lua: ready, no lease and no attempts; priority 0 and no push token.
local BEFORE_SIZE, AFTER_SIZE = 'r------------\0\0\0\0', '\0--------'
local now = server_us()
--#include patterns/queue/includes/stamps.lua
require_command('ZADD', ready, '0', '')

-- A random id exists only if something on the way has repeated the call. Storing its payload again then
-- changes nothing.
local jobs = ARGV
if add_to_hash(payloads, job_count, jobs) < #jobs / 2 then
    jobs = {}
    for i = 1, #ARGV, 2 do
        if not call('HMGET', records, ARGV[i])[1] then
            jobs[#jobs + 1], jobs[#jobs + 2] = ARGV[i], ARGV[i + 1]
        end
    end
    if #jobs == 0 then
        return 1
    end
end

-- Records replace the payloads in jobs. Stamps are consecutive, so only their last byte is made for each.
local new_ready, char, pack = { unpack(jobs) }, string.char, struct.pack
local stamp, size, record_start, stamp_start = first_free_stamp - 1
for i = 2, #jobs, 2 do
    stamp = stamp + 1
    local low, payload_size = stamp % 256, #jobs[i]
    if low == 0 or not stamp_start then
        stamp_start, size = pack('>I6', (stamp - low) / 256), nil
    end
    if payload_size ~= size then
        size = payload_size
        record_start = pack('>c0I4c0I7c0', BEFORE_SIZE, size, AFTER_SIZE, now, stamp_start)
    end
    local last_byte = char(low)
    jobs[i] = record_start .. last_byte
    new_ready[i - 1] = '0'
    new_ready[i] = stamp_start .. last_byte .. jobs[i - 1]
end
add_to_hash(records, job_count, jobs)
add_to_set(ready, ready_count, new_ready)
save_state(stamp, true)
return 1
