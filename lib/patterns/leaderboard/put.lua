--#include patterns/leaderboard/drop.lua
--#include patterns/leaderboard/element.lua
--#include patterns/leaderboard/encode.lua
--#include patterns/leaderboard/stamp.lua
-- An index outlives its board only if that was evicted or deleted by hand.
if (stamps or levels) and call('EXISTS', board) == 0 then
    call('UNLINK', unpack(KEYS, 2, stamps and levels and 3 or 2))
end

local function sum(a, b)
    local total = a + b
    if math.abs(total) == math.huge then
        error({ err = 'RANGE the score would overflow' })
    elseif not age and a % 1 == 0 and b % 1 == 0 and (total - a ~= b or total - b ~= a) then
        error({ err = 'RANGE the score would lose digits' })
    end
    return total
end

-- Now, or just after the last to reach this score, so that the order holds within a microsecond and
-- when a clock steps back.
local function arrival(score)
    local last = call(flip(0) > 0 and 'ZRANGEBYSCORE' or 'ZREVRANGEBYSCORE', board, score, score, 'LIMIT', 0, 1)[1]
    return math.max(now_us(), last and flip(tonumber(last:sub(1, 16))) + 1 or 0)
end

-- Applies a score by mode ('s'et, 'a'dd or 'b'est), and returns the element and its stored score.
-- With time, the member's place among ties is that time or its earlier place, whichever is later.
local function put(member, mode, score, time)
    local element = element_of(member)
    local old = element and call('ZSCORE', board, element)
    if mode == 'a' and old then
        score = tonumber(score) == 0 and old or encode(sum(decayed(old), tonumber(score)))
    elseif age then
        score = encode(tonumber(score))
    end
    local gain = old and (score - old) * (low and -1 or 1)
    if gain == 0 or (mode == 'b' and old and gain < 0) then
        return element, old
    end
    if levels and call('ZCOUNT', levels, score, score) == 0 then
        call('ZADD', levels, score, score)
    end
    if stamps then
        time = time and math.max(time, old and flip(tonumber(element:sub(1, 16))) or 0) or arrival(score)
        local stamp = string.format('%016d', flip(time))
        call('HSET', stamps, member, stamp)
        if old and stamp .. member ~= element then
            call('ZADD', board, score, stamp .. member)
            drop(element, old)
            return stamp .. member, score
        end
        element = stamp .. member
    end
    call('ZADD', board, score, element)
    if levels and old and call('ZCOUNT', board, old, old) == 0 then
        call('ZREMRANGEBYSCORE', levels, old, old)
    end
    return element, score
end
