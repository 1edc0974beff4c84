-- GCRA, kept as the tokens that are missing rather than as the time when they are back, so that a
-- change of rate keeps what was spent. The state is a time in microseconds, whole tokens, and a
-- fraction whose denominator is the window in microseconds: no rounding ever accumulates.
--#include patterns/ratelimit/rule.lua
-- Takes back what the bucket gains in a time, but at most some whole tokens.
local function bucket_refill(rule, whole, part, time, most)
    local window_us, gain = rule.window_us, time * rule.limit
    if gain / window_us > whole + 2 and not most then
        return 0, 0
    end
    local tokens, rest = scale(time, rule.limit, window_us)
    if most and tokens >= most then
        tokens, rest = most, 0
    end
    whole, part = whole - tokens, part - rest
    if part < 0 then
        whole, part = whole - 1, part + window_us
    end
    if whole < 0 then
        return 0, 0
    end
    return whole, part
end

local function bucket_write(rule, key, expiry, at, whole, part)
    local ttl = (at - rule.now_us + (whole * rule.window_us + part) / rule.limit) / 1000
    return write_state(rule, key, ttl + 2, expiry, at, whole, part)
end

-- A state is later than now only if the clock went back.
algorithms.tb = {
    check = function(rule, key, cost, commit)
        local now, at, whole, part, expiry = rule.now_us, read_state(key)
        if at < now then
            at, whole, part = now, bucket_refill(rule, whole, part, now - at)
        end
        local fits = (part > 0 and whole + 1 or whole) + cost <= rule.capacity or cost == 0
        if fits and commit then
            return bucket_write(rule, key, expiry, at, whole + cost, part)
        end
        return pack(STATE, 1, at, whole, part), not fits and 0
    end,

    -- The receipt is when the refill would have made up for that check and all before it.
    refund = function(rule, key, amount, receipt)
        local now, at, whole, part, expiry = rule.now_us, read_state(key)
        if at < now then
            at, whole, part = now, bucket_refill(rule, whole, part, now - at)
        end
        if receipt > at and whole + part > 0 then
            bucket_write(rule, key, expiry, at, bucket_refill(rule, whole, part, math.min(receipt - at, EXACT), amount))
        end
    end,
}
