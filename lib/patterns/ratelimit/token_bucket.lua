-- GCRA, kept as the tokens that are missing rather than as the time when they are back, so that a
-- change of rate keeps what was spent. The state is a time in microseconds, whole tokens, and a
-- fraction whose denominator is the window in microseconds: no rounding ever accumulates.
--#include patterns/ratelimit/rule.lua
local function bucket_subtract(whole, part, less_whole, less_part, window_us)
    whole, part = whole - less_whole, part - less_part
    if part < 0 then
        whole, part = whole - 1, part + window_us
    end
    if whole < 0 then
        return 0, 0
    end
    return whole, part
end

local function bucket_read(rule, key)
    local now, window_us = rule.now_us, rule.window_us
    local at, whole, part = read_state(key)
    if at >= now then -- Later only if the clock went back.
        return at, whole, part
    elseif (now - at) * rule.limit / window_us > whole + 2 then
        return now, 0, 0
    end
    local refilled, rest = scale(now - at, rule.limit, window_us)
    return now, bucket_subtract(whole, part, refilled, rest, window_us)
end

local function bucket_write(rule, key, at, whole, part)
    local ttl = (at - rule.now_us + (whole * rule.window_us + part) / rule.limit) / 1000
    return write_state(rule, key, ttl + 2, at, whole, part)
end

algorithms.tb = {
    check = function(rule, key, cost, commit)
        local at, whole, part = bucket_read(rule, key)
        local fits = (part > 0 and whole + 1 or whole) + cost <= rule.capacity or cost == 0
        if fits and commit then
            return bucket_write(rule, key, at, whole + cost, part)
        end
        return pack(STATE, 1, at, whole, part), not fits and 0
    end,

    -- The receipt is when the refill would have made up for that check and all before it.
    refund = function(rule, key, amount, receipt)
        local at, whole, part = bucket_read(rule, key)
        if receipt <= at or whole + part == 0 then
            return
        end
        local owed, rest = scale(math.min(receipt - at, EXACT), rule.limit, rule.window_us)
        if owed >= amount then
            owed, rest = amount, 0
        end
        bucket_write(rule, key, at, bucket_subtract(whole, part, owed, rest, rule.window_us))
    end,
}
