-- Changing a member's score: next_score() decides and store() writes.
--#defines next_score, next_time, store
--#needs size
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/score.lua
--#include patterns/leaderboard/includes/sum.lua
--#if stamped or dense
--#include patterns/leaderboard/includes/require_once.lua

-- An index outlives its board if the board was evicted or deleted by hand.
if size == 0 then
    call('UNLINK', unpack(KEYS, 2, BOARD_KEYS))
end
--#end

-- The text to store when a score is submitted in mode 'set', 'add' or 'best', or nil if nothing changes.
-- old is the member's stored score, or false.
local function next_score(old, mode, score)
    if mode == 'add' and old then
        score = tonumber(score)
        if score == 0 then
            return nil
        end
        score = encode(sum(decode(old), score))
--#if decays
    else
        score = encode(tonumber(score))
--#end
    end
    local change = old and score - old
    if change == 0 or (mode == 'best' and old and (change < 0) ~= low) then
        return nil
    end
    return score
end

--#if stamped
--#include patterns/leaderboard/includes/now.lua
--#include patterns/leaderboard/includes/stamp.lua
-- The time for a new stamp: now, or just after the latest stamp with this stored score. That keeps the
-- order within a microsecond, and when a clock steps back.
local function next_time(stored)
    local last = call(counts_down and 'ZRANGEBYSCORE' or 'ZREVRANGEBYSCORE', board, stored, stored, 'LIMIT', '0', '1')
    return math.max(now_us(), last[1] and stamp_time(last[1]) + 1 or 0)
end
--#end

-- Replaces an element's stored score, old or false, with a different one. Returns the member's element.
-- It writes everything or raises an error first. On a stamped board, time is that of the new stamp.
local function store(member, element, old, stored, time) -- luacheck: ignore 212
--#if dense
    local adds_level = call('ZCOUNT', levels, stored, stored) == 0
    local drops_level = old and call('ZCOUNT', board, old, old) == 1
    if drops_level then
        require_once('ZREMRANGEBYSCORE', levels, '0', '0')
    end
--#end
--#if stamped
    local stamp, old_element = string.format('%016d', stamp_value(time)), element
    element = stamp .. member
    local moves = old and element ~= old_element
    require_once('HSET', stamps, '', '')
    if moves then
        require_once('ZREM', board, '')
    end
--#end

    -- Adding comes before removing, so that no key is empty in between: see docs/scripts.md.
    call('ZADD', board, stored, element)
--#if stamped
    call('HSET', stamps, member, stamp)
    if moves then
        call('ZREM', board, old_element)
    end
--#end
--#if dense
    if adds_level then
        call('ZADD', levels, stored, stored)
    end
    if drops_level then
        call('ZREMRANGEBYSCORE', levels, old, old)
    end
--#end
    return element
end
