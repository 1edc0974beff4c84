-- A sliding counter. In use is the current fixed window's count, plus the previous window's count weighted by how
-- much of that window the sliding window still covers, rounded up.
--
-- STATE: the current window's start; the previous window's count; the current count; and when the key expires.
--#needs window, now, clock, state, amount, receipt, stored, pack, unpack_record
--#include patterns/ratelimit/includes/records.lua
do
    local since, previous, current, old_expiry = 0, 0, 0, -1
    if stored then
        local tag
        if #stored == STATE_SIZE then
            tag, since, previous, current, old_expiry = unpack_record(STATE, stored)
        end
        if tag ~= STATE_TAG then
            error({ err = NOT_A_LIMIT })
        end
    end
    local start = now - now % window
    if since < start then
        since, previous, current = start, since == start - window and current or 0, 0
    --#if not refund
    elseif since > now + MAX_STEP and not clock then
        since = start
        --#if not look
        local needed_until, second, third = since + 2 * window, previous, current
        --#inline patterns/ratelimit/includes/rewrite_state.lua
        --#end
    --#end
    end

    --#if refund
    local changed = true
    if receipt == since and current > 0 then
        current = math.max(0, current - amount)
    elseif receipt == since - window and previous > 0 then
        previous = math.max(0, previous - amount)
    else
        changed = false
    end
    --#else
    local left = since + window - now
    local factor, multiplier, divisor = previous, left < window and left or window, window
    --#inline patterns/ratelimit/includes/scale.lua
    local used = current + (remainder > 0 and quotient + 1 or quotient)
    --#inline patterns/ratelimit/includes/admit.lua
    local changed = spent > 0
    current = current + spent
    --#end

    if changed then
        local needed_until = since + 2 * window
        --#inline patterns/ratelimit/includes/state_expiry.lua
        state = pack(STATE, STATE_TAG, since, previous, current, expiry)
        --#inline patterns/ratelimit/includes/write_state.lua
    --#if settles or not refund
    else
        state = pack(STATE, STATE_TAG, since, previous, current, 0)
    --#end
    end
end
