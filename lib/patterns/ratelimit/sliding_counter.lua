-- The state is a window's start and the counts of the window before it and of itself. The earlier
-- count weighs as much as the sliding window still covers of it, rounded up.
--#include patterns/ratelimit/rule.lua
local function counter_read(rule, key)
    local start = rule.now - rule.now % rule.window
    local stored, previous, current, expiry = read_state(key)
    if stored >= start then -- Later only if the clock went back.
        return stored, previous, current, expiry
    end
    return start, stored == start - rule.window and current or 0, 0
end

algorithms.sc = {
    check = function(rule, key, cost, commit)
        local window = rule.window
        local start, previous, current, expiry = counter_read(rule, key)
        local left = start + window - rule.now
        local weight, rest = scale(previous, left < window and left or window, window)
        local fits = cost == 0 or weight + (rest > 0 and 1 or 0) + current + cost <= rule.capacity
        if fits and commit then
            return write_state(rule, key, left + window, expiry, start, previous, current + cost)
        end
        return pack(STATE, 1, start, previous, current), not fits and 0
    end,

    refund = function(rule, key, amount, receipt)
        local start, previous, current, expiry = counter_read(rule, key)
        local ttl = start + 2 * rule.window - rule.now
        if receipt == start and current > 0 then
            write_state(rule, key, ttl, expiry, start, previous, math.max(0, current - amount))
        elseif receipt == start - rule.window and previous > 0 then
            write_state(rule, key, ttl, expiry, start, math.max(0, previous - amount), current)
        end
    end,
}
