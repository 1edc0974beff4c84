#!lua
-- Checks one charge to a fixed window, and spends it if it fits. includes/records.lua describes the names in capitals.
--
-- KEYS[1]  the subject's counter
-- KEYS[2]  with blocks: its block
-- ARGV[1]  the RULE, or as much of it as includes/rule.lua unpacks
-- ARGV[2]  the cost, from 1 to the capacity; absent means 1
-- Reply    a REPORT. The server's time follows as "SECONDS MICROSECONDS", unless the caller gave the time.
--          From the shortcut: count * MAX_LAG + lag, or -1 minus that for a denial.
--#include patterns/ratelimit/includes/options.lua
--#set task spend
--#set algorithm fixed_window
--#set fused false
--#set settles false
--#include patterns/ratelimit/includes/records.lua
local NO_KEY = -2 -- From PTTL.
local redis, args = redis, ARGV -- A local is cheaper to read than a global.
local call, key, total, total_text = redis.call, KEYS[1], 1, args[2]
if total_text then
    total = total_text + 0
end
--#if blocks
local block_key = KEYS[2]
local stored_block = call('GET', block_key)
--#end

-- The shortcut does without TIME, which costs more than PTTL. A counter expires when its window ends, so its time to
-- live gives the waits. If that is a little less than the caller expects, by lag ms, the caller also knows which window
-- this is (see server_clock.h).
local minus_expected_ttl, limit = struct.unpack('<dd', args[1])
local ttl = minus_expected_ttl < -1 and tonumber(redis.pcall('PTTL', key)) or 0 -- The ACL may forbid it.
local lag = -minus_expected_ttl - ttl
if ttl > 0 and lag >= 0 and lag < MAX_LAG then
    --#if blocks
    -- With blocks, the general path needs SET and not INCRBY. The shortcut must refuse the same users as it does.
    local count = not stored_block and redis.acl_check_cmd('SET', key, '') and
        tonumber(redis.pcall('INCRBY', key, total_text or '1'))
    if count then
    --#else
    local count = total_text and call('INCRBY', key, total_text) or call('INCR', key)
    do
    --#end
        if count <= limit and count >= total then
            return count * MAX_LAG + lag
        end
        -- It is denied, or the key held a negative number.
        local surplus_text = total_text or '1'
        count = count - total
        --#inline patterns/ratelimit/includes/fixed_window_decrement.lua
        --#if blocks
        local block_ms = select(5, struct.unpack('<ddddd', args[1]))
        if count >= 0 and count <= limit and block_ms == 0 then
        --#else
        if count >= 0 and count <= limit then
        --#end
            return -1 - (count * MAX_LAG + lag)
        end
    end
end

-- The general path asks for the time.
do
    local write, time, runs = call, false, false
    --#inline patterns/ratelimit/includes/library.lua
    --#inline patterns/ratelimit/includes/rule.lua
    --#if blocks
    local stored = ttl ~= NO_KEY and call('GET', key)
    --#else
    -- A new counter takes only a SET, but a user who may not increment is refused, as in a fused call.
    if ttl ~= NO_KEY or not (total == 1 and redis.acl_check_cmd('INCR', key) or
        total > 1 and redis.acl_check_cmd('INCRBY', key, '1')) then
        total_text = total_text or '1'
        --#inline patterns/ratelimit/includes/fixed_window_prepare.lua
        --#inline patterns/ratelimit/includes/fixed_window_increment.lua
        return time and report .. time[1] .. ' ' .. time[2] or report
    end
    local stored = false
    --#end
    --#inline patterns/ratelimit/includes/spend_subject.lua
    return time and report .. time[1] .. ' ' .. time[2] or report
end
