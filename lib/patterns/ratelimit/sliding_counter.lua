-- The state is a window's start and the counts of the window before it and of itself. The earlier
-- count weighs as much as the sliding window still covers of it, rounded up.
--#include patterns/ratelimit/rule.lua
local function counter_read(rule, key)
    local start = rule.now - rule.now % rule.window
    local stored, previous, current = read_state(key)
    if stored >= start then -- Later only if the clock went back.
        return stored, previous, current
    end
    return start, stored == start - rule.window and current or 0, 0
end

-- The ms until no more than target is in use, given that more is now.
local function counter_wait(window, left, previous, current, target)
    if current <= target then
        return left - scale(target - current, window, previous)
    end
    return left + window - scale(target, window, current)
end

algorithms.sc = {
    check = function(rule, key, cost, commit)
        local window, capacity = rule.window, rule.capacity
        local start, previous, current = counter_read(rule, key)
        local left = start + window - rule.now
        local weight, rest = scale(previous, left < window and left or window, window)
        local used, retry = weight + (rest > 0 and 1 or 0) + current, 0
        if cost > 0 and used + cost > capacity then
            retry = counter_wait(window, left, previous, current, capacity - cost)
        elseif commit then
            used, current = used + cost, current + cost
            write_state(rule, key, left + window, start, previous, current)
        end
        if used == 0 then
            return 0, 0, 0, 0, start
        end
        local more = counter_wait(window, left, previous, current, (used < capacity and used or capacity) - 1)
        return used, retry, current > 0 and left + window or left, more, start
    end,

    refund = function(rule, key, amount, receipt)
        local start, previous, current = counter_read(rule, key)
        local ttl = start + 2 * rule.window - rule.now
        if receipt == start and current > 0 then
            write_state(rule, key, ttl, start, previous, math.max(0, current - amount))
        elseif receipt == start - rule.window and previous > 0 then
            write_state(rule, key, ttl, start, math.max(0, previous - amount), current)
        end
    end,
}
