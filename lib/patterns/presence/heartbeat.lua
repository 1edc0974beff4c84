#!lua flags=allow-oom
--#batch
-- Keeps members online. Each heartbeat also clears away a few who have timed out, so a room cannot
-- fill up with them, and no call is long.
-- KEYS: a room for each item
-- ARGV: see now.lua; the timeout in ms, the room's life in ms, then a member for each item
-- Reply: for each item, 1 if it was offline
--#include core/includes/batch.lua
--#include core/includes/number.lua
--#include patterns/presence/includes/now.lua
local SWEPT = 16
local now_text, deadline, life = int(now), int(now + ARGV[2]), ARGV[3]
local silent = {} -- How many of them each room of this batch still holds.
return run_batch(#KEYS, nil, function(results, first)
    local call = redis.call
    for i = first, #KEYS do
        local room, member = KEYS[i], ARGV[3 + i]
        local before = call('ZSCORE', room, member)
        local lapsed = before and before + 0 <= now
        call('ZADD', room, 'GT', deadline, member)
        local left = silent[room]
        if not left then
            left = call('ZCOUNT', room, '-inf', now_text)
            if call('PTTL', room) < life + 0 then
                call('PEXPIRE', room, life)
            end
        elseif lapsed then
            left = left - 1
        end
        if left > 0 then
            left = left - call('ZREMRANGEBYRANK', room, '0', int(math.min(left, SWEPT) - 1))
        end
        silent[room] = left
        results[i] = (lapsed or not before) and 1 or 0
    end
end)
