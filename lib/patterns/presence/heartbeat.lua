#!lua flags=allow-oom
--#batch
--#lone
-- Keeps members online. Each heartbeat also removes a few members that have timed out, so a room cannot
-- fill up with them, and no call takes long.
--
-- KEYS[i]      item i's room
-- ARGV[1]      the caller's time in ms, or ''
-- ARGV[2]      the timeout in ms
-- ARGV[3]      a room's time to live in ms
-- ARGV[4]      a time in ms after which the server's clock is ahead of the caller's
-- ARGV[4 + i]  item i's member
-- Reply        for each item, 1 if the member was offline, else 0
--#include core/includes/batch.lua
--#include core/includes/number.lua
--#include core/includes/permission.lua
--#include patterns/presence/includes/now.lua
local MAX_REMOVED = 16

-- A room's expiry may fall this far behind, so that a busy room is not extended by every heartbeat. It
-- is half of presence.c's EXTRA_TTL_MS.
local TTL_SLACK_MS = 500

local deadline, room_ttl = int(now + ARGV[2]), ARGV[3] + 0
if now > ARGV[4] + 0 then -- See includes/future.lua.
    deadline = string.format('%s.%02d', deadline, select(2, math.frexp(ARGV[2] + 2 * TTL_SLACK_MS)))
end

-- timed_out is how many of the room's members have timed out, or nil if this call has not seen the room
-- yet. Returns the item's reply, and that number afterwards or nil.
local function heartbeat(room, member, timed_out)
    local extends, mending = false, false
    if not timed_out then
        local ttl = redis.call('PTTL', room)
        if ttl > room_ttl then
--#inline patterns/presence/includes/mend.lua
        end
        timed_out = redis.call('ZCOUNT', room, '-inf', int(now))
        extends = ttl < room_ttl - TTL_SLACK_MS
        if extends then
            require_command('PEXPIRE', room, '0')
        end
    end
    local old_deadline = timed_out > 0 and redis.call('ZSCORE', room, member)
    local returns = old_deadline and old_deadline + 0 <= now
    if returns then
        timed_out = timed_out - 1
    end
    if timed_out > 0 then
        require_command('ZREMRANGEBYRANK', room, '0', '0')
    end

    local added = redis.call('ZADD', room, 'GT', deadline, member)
    if extends then
        redis.call('PEXPIRE', room, ARGV[3])
    end
    if timed_out > 0 then
        timed_out = timed_out - redis.call('ZREMRANGEBYRANK', room, '0', int(math.min(timed_out, MAX_REMOVED) - 1))
    end
    return returns and 1 or added, not mending and timed_out or nil
end

--#if lone
return (heartbeat(KEYS[1], ARGV[5]))
--#else
local timed_out_in = {}
return run_batch(#KEYS, nil, function(results, first)
    for i = first, #KEYS do
        local room = KEYS[i]
        results[i], timed_out_in[room] = heartbeat(room, ARGV[4 + i], timed_out_in[room])
    end
end)
--#end
