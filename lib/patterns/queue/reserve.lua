#!lua flags=allow-oom
--#option for_worker
-- Leases ready jobs, after making ready those that are due or whose leases have ended.
--
-- A job that kills its worker ends the leases of all that ran beside it. So a worker's call marks a job
-- as a suspect if its lease ended on a repeated attempt, or before its last, and a worker runs only one
-- suspect at a time. Suspects are in ready with positive scores: to other callers, the lowest priorities.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  see includes/settings.lua
-- ARGV[2]  the most jobs for one caller; at most 500 for all together
-- ARGV[3]  1 if the callers wait when they get nothing; plus 2 if they do not want TICK_FIRST
-- ARGV[4]  the token of the new leases
-- ARGV[5]  how many callers share this call; absent for one
-- ARGV[6]  the bytes that the reply may still have; absent in a reserve's first step
-- Reply    see includes/reply.lua. If a caller gets nothing, the number tells it what to do:
--              above 0     wait at most so many ms
--              0           ask again
--              -1          wait for a message
--              TICK_FIRST  fire the ticks that are due
--
-- With for_worker, ARGV[5] is '1' if the worker may take a suspect. If it gets jobs, the number is twice the
-- ms until the next tick, or 0 without schedules; plus 1 if the first job is a suspect.
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/control.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/reply.lua
--#include patterns/queue/includes/reply_limit.lua
--#include patterns/queue/includes/sets.lua
--#include patterns/queue/includes/settings.lua
--#include patterns/queue/includes/state.lua
local MAX_COUNTED_ATTEMPTS = 2147483647
local TICK_FIRST = -2 -- A schedule is due, and the caller has to work out its next tick: see ticks.c.
local format, sub, read = string.format, string.sub, struct.unpack
local per_caller, waits, now = tonumber(ARGV[2]), ARGV[3] % 2 == 1, server_us()
--#if for_worker
local most = per_caller
--#else
local most = per_caller * (ARGV[5] or 1)
--#end

local is_paused, tick_ms
if redis.pcall('EXISTS', control, ticks) ~= 0 then -- The ACL need not allow EXISTS.
    --#include patterns/queue/includes/next_tick.lua
    --#include patterns/queue/includes/check_control.lua
    is_paused, tick_ms = call('HMGET', control, PAUSED)[1], ms_to_next_tick(now)
    if tick_ms == 0 and tonumber(ARGV[3]) < 2 then
        return { TICK_FIRST }
    end
end

-- A handle declares the keys of these options only if it may need them.
local held_until, on_started, next_trim, trim = is_paused and math.huge, nil, nil, nil
if starts and not is_paused then
    --#include patterns/queue/includes/rate.lua
    most, held_until, on_started = allowed, next_start, note_starts
end
if finished then
    --#include patterns/queue/includes/trim_results.lua
    -- Fewer than a step of expired results are left to later acknowledgements, or to the keys' expiry.
    next_trim = tonumber(call('ZRANGE', finished, TRIM_STEP - 1, TRIM_STEP - 1, 'WITHSCORES')[2])
    if next_trim and next_trim <= now then
        call('HLEN', results) -- Fails if it is of another type.
        require_command('ZRANGEBYSCORE', finished, '0', '0')
        require_command('ZREM', finished, '')
        require_command('HDEL', results, '')
        next_trim, trim = now + 1000, remove_expired
    end
end

local has_ready, has_more_to_do = ready_count > 0, false
if leased_count + delayed_count > 0 or not has_ready then
    local now_text, limit = format('%d', now), '500'
    local is_behind = last_stamp and last_stamp - now > MAX_LEAD
    if is_behind then
        --#include patterns/queue/includes/step_back.lua
        has_more_to_do = is_scanning
    end
    local expired = leased_count > 0 and call('ZRANGEBYSCORE', leased, '-inf', now_text, 'LIMIT', '0', limit) or {}
    local due = delayed_count > 0 and not held_until
        and call('ZRANGEBYSCORE', delayed, '-inf', now_text, 'LIMIT', '0', limit) or {}
    if #expired + #due > 0 then
        --#include patterns/queue/includes/changes.lua
        --#include patterns/queue/includes/take_back.lua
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
has_ready = has_ready and not held_until
--#if for_worker
local suspect = has_ready and call('ZRANGEBYSCORE', ready, '(0', '+inf', 'LIMIT', '0', '1')[1]
local ids = suspect and call('ZRANGEBYSCORE', ready, '-inf', '0', 'LIMIT', '0', most)
    or has_ready and call('ZRANGE', ready, '0', last_rank) or {}
local takes_suspect = suspect and ARGV[5] == '1'
if takes_suspect then
    table.insert(ids, 1, suspect)
    ids[most + 1] = nil
end
--#else
local ids = has_ready and call('ZRANGE', ready, '0', last_rank) or {}
--#end
for i = 1, #ids do
    ids[i] = sub(ids[i], STAMP_SIZE + 1)
end
local count, found = #ids, call_all('HMGET', records, ids)
local bytes = ARGV[6] and MAX_REPLY_BYTES - ARGV[6] or 0
local written, leases, record_heads = {}, {}, {}
if count > 2 then -- Allocating the lists at their full size is cheaper than letting them grow.
    written = { unpack(record_heads, 1, 3 * count + 1) }
    leases = { unpack(record_heads, 1, 2 * count) }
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
    local head = record_heads[attempts]
    if not head then
        head = 'l' .. ARGV[4] .. struct.pack('>I4', math.min(attempts + 1, MAX_COUNTED_ATTEMPTS))
        record_heads[attempts] = head
    end
    bytes = bytes + #record + payload_size
    written[2 * i - 1], leases[2 * i - 1] = id, lease_end
    written[2 * i], leases[2 * i] = head .. sub(record, SIZE_AT), id
end

if #ids > 0 then
    require_command('ZADD', leased, '0', '')
    require_command('HSET', records, '', '')
    --#if for_worker
    if takes_suspect then
        require_command('ZREMRANGEBYRANK', ready, '0', '0')
        call('ZREM', ready, suspect)
    end
    local ordinary = takes_suspect and #ids - 1 or #ids
    if ordinary > 0 then
        call('ZREMRANGEBYRANK', ready, '0', suspect and format('%d', ordinary - 1) or last_rank)
    end
    --#else
    call('ZREMRANGEBYRANK', ready, '0', last_rank)
    --#end
    add_to_set(leased, leased_count, leases)
    call_all('HSET', records, written)
elseif waits and woken and not held_until then -- Pushes need not wake a caller that is held back.
    call('HDEL', state, 'woken')
end
if on_started then
    on_started(#ids)
end
if trim then
    trim(now)
end
--#if for_worker
if #ids > 0 then
    return jobs_reply(written, ids, (tick_ms and 2 * math.max(tick_ms, 1) or 0) + (takes_suspect and 1 or 0))
end
--#end

-- A caller that waits, and gets nothing while others get jobs, asks again: woken is still set.
local wait_ms = 0
if not has_more_to_do and (#ids == 0 or not waits and #ids == count and count <= most - per_caller) then
    local next_due = math.min(held_until or math.huge, next_trim or math.huge,
        tick_ms and now + math.max(tick_ms, 1) * 1000 or math.huge)
    for _, key in ipairs(job_count == dead_count and {} or held_until and { leased } or { delayed, leased }) do
        next_due = math.min(next_due, tonumber(call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]) or next_due)
    end
    wait_ms = next_due == math.huge and -1 or math.max(math.ceil((next_due - now) / 1000), 0)
end
return jobs_reply(written, ids, wait_ms)
