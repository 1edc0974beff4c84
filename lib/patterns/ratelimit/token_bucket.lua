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
    local now, window_us = rule.now_us, rule.window * 1000
    local at, whole, part = read_state(key)
    if at >= now then -- Later only if the clock went back.
        return at, whole, part
    elseif (now - at) * rule.limit / window_us > whole + 2 then
        return now, 0, 0
    end
    local refilled, rest = scale(now - at, rule.limit, window_us)
    return now, bucket_subtract(whole, part, refilled, rest, window_us)
end

-- The microseconds from now until so many of the tokens missing at a time are back.
local function bucket_wait(rule, at, whole, part)
    local limit = rule.limit
    local wait, rest = scale(whole, rule.window * 1000, limit)
    rest = rest + part
    local over = rest % limit
    return at - rule.now_us + wait + (rest - over) / limit + (over > 0 and 1 or 0)
end

local function ceil_ms(us)
    return us < AGES * 1000 and (us + -us % 1000) / 1000 or AGES
end

algorithms.tb = {
    check = function(rule, key, cost, commit)
        local capacity = rule.capacity
        local at, whole, part = bucket_read(rule, key)
        local used, retry = part > 0 and whole + 1 or whole, 0
        if cost > 0 and used + cost > capacity then
            retry, commit = ceil_ms(bucket_wait(rule, at, whole - (capacity - cost), part)), false
        elseif commit then
            used, whole = used + cost, whole + cost
        elseif used == 0 then
            return 0, 0, 0, 0, 0
        end
        local full_us = bucket_wait(rule, at, whole, part)
        local reset = ceil_ms(full_us)
        if commit then
            write_state(rule, key, reset, at, whole, part)
        end
        local more = ceil_ms(bucket_wait(rule, at, whole + 1 - (used < capacity and used or capacity), part))
        return used, retry, reset, more, rule.now_us + full_us
    end,

    -- The receipt is when the refill would have made up for that check and all before it.
    refund = function(rule, key, amount, receipt)
        local at, whole, part = bucket_read(rule, key)
        if receipt <= at or whole + part == 0 then
            return
        end
        local owed, rest = scale(math.min(receipt - at, EXACT), rule.limit, rule.window * 1000)
        if owed >= amount then
            owed, rest = amount, 0
        end
        whole, part = bucket_subtract(whole, part, owed, rest, rule.window * 1000)
        write_state(rule, key, ceil_ms(bucket_wait(rule, at, whole, part)), at, whole, part)
    end,
}
