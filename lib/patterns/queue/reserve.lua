#!lua flags=allow-oom
-- Leases ready jobs, after making ready those that are due or whose leases have ended.
--
-- KEYS     see includes/keys.lua
-- ARGV[1]  see includes/settings.lua
-- ARGV[2]  the most jobs for one caller
-- ARGV[3]  '1' if the callers wait when they get nothing
-- ARGV[4]  the token of the new leases
-- ARGV[5]  how many callers share this call; absent for one
-- Reply    see includes/reply.lua. If a caller gets nothing, the number is the ms until a job may be
--          ready, 0 to ask again, or -1 if none is delayed or leased
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/reply.lua
--#include patterns/queue/includes/sets.lua
--#include patterns/queue/includes/settings.lua
--#include patterns/queue/includes/state.lua
local MIN_MOVED, MAX_COUNTED_ATTEMPTS = 500, 2147483647
local EXPIRED_REASON = 'its lease ended without an answer'
local format, sub, read = string.format, string.sub, struct.unpack
local per_caller, waits = tonumber(ARGV[2]), ARGV[3] == '1'
local most, now = per_caller * (ARGV[5] or 1), server_us()

local has_ready = ready_count > 0
if leased_count + delayed_count > 0 then
    local now_text, limit = format('%d', now), format('%d', math.max(per_caller, MIN_MOVED))
    local expired = leased_count > 0 and call('ZRANGEBYSCORE', leased, '-inf', now_text, 'LIMIT', '0', limit) or {}
    local due = delayed_count > 0 and call('ZRANGEBYSCORE', delayed, '-inf', now_text, 'LIMIT', '0', limit) or {}
    if #expired + #due > 0 then
        --#include patterns/queue/includes/changes.lua
        for _, ids in ipairs({ expired, due }) do
            for i, record in ipairs(call_all('HMGET', records, ids)) do
                local attempts = read('>I4', record, ATTEMPTS_AT)
                if ids == expired and attempts >= setting(MAX_ATTEMPTS) then
                    changes.move(ids[i], record, 'x', attempts, changes.next_stamp(), EXPIRED_REASON)
                else
                    changes.move(ids[i], record, 'r', attempts)
                end
            end
        end
        -- What the rest of the script needs must be checked before this first write.
        require_command('ZRANGE', ready, '0', '0')
        require_command('ZREMRANGEBYRANK', ready, '0', '0')
        if waits and woken then
            require_command('HDEL', state, 'woken')
        end
        changes.commit(setting(MAX_DEAD), false) -- Waiting workers already know when these jobs were due.
        has_ready = true
    end
end

local last_rank = format('%d', most - 1)
local ids = has_ready and call('ZRANGE', ready, '0', last_rank) or {}
for i = 1, #ids do
    ids[i] = sub(ids[i], STAMP_SIZE + 1)
end
local count, found, bytes = #ids, call_all('HMGET', records, ids), 0
local written, leases, heads = {}, {}, {}
if count > 2 then -- Allocating the lists at their full size is cheaper than letting them grow.
    written = { unpack(heads, 1, math.min(3 * count + 1, 4000)) }
    leases = { unpack(heads, 1, math.min(2 * count, 4000)) }
end
local lease_end = count > 0 and format('%d', now + setting(LEASE_MS) * 1000)
for i = 1, count do
    if bytes >= MAX_REPLY_BYTES then
        -- Only the first caller's share is cut short. The others get all of theirs, or ask again.
        local kept = i - 1 > per_caller and i - 1 - (i - 1) % per_caller or i - 1
        for j = count, kept + 1, -1 do
            ids[j], written[2 * j], written[2 * j - 1], leases[2 * j], leases[2 * j - 1] = nil, nil, nil, nil, nil
        end
        last_rank = format('%d', kept - 1)
        break
    end
    local id, record = ids[i], found[i]
    local attempts, payload_size = read('>I4I4', record, ATTEMPTS_AT)
    local head = heads[attempts]
    if not head then
        head = 'l' .. ARGV[4] .. struct.pack('>I4', math.min(attempts + 1, MAX_COUNTED_ATTEMPTS))
        heads[attempts] = head
    end
    bytes = bytes + #record + payload_size
    written[2 * i - 1], leases[2 * i - 1] = id, lease_end
    written[2 * i], leases[2 * i] = head .. sub(record, SIZE_AT), id
end

if #ids > 0 then
    require_command('ZADD', leased, '0', '')
    require_command('HSET', records, '', '')
    call('ZREMRANGEBYRANK', ready, '0', last_rank)
    add_to_set(leased, leased_count, leases)
    call_all('HSET', records, written)
elseif waits and woken then
    call('HDEL', state, 'woken')
end

-- A caller that waits, and gets nothing while others get jobs, asks again: woken is still set.
local wait_ms = 0
if #ids == 0 or not waits and #ids == count and count <= most - per_caller then
    local next_due = math.huge
    for _, key in ipairs(job_count > dead_count and { delayed, leased } or {}) do
        next_due = math.min(next_due, tonumber(call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]) or next_due)
    end
    wait_ms = next_due == math.huge and -1 or math.max(math.ceil((next_due - now) / 1000), 0)
end
return jobs_reply(written, ids, wait_ms)
