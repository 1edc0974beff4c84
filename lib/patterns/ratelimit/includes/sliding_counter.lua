-- A sliding counter. In use is the current fixed window's count, plus the previous window's count weighted by how
-- much of that window the sliding window still covers, rounded up.
--
-- STATE: the current window's start; the previous window's count; the current count; and when the key expires.
--#needs window, now, state, amount, receipt, pack
--#include patterns/ratelimit/includes/records.lua
do
    --#inline patterns/ratelimit/includes/read_state.lua
    local start, previous, current = now - now % window, first, second
    if since < start then -- It is later only if the clock went back.
        since, previous, current = start, since == start - window and current or 0, 0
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

    first, second = previous, current
    if changed then
        local needed_until = since + 2 * window
        --#inline patterns/ratelimit/includes/write_state.lua
    --#if not refund
    else
        state = pack(STATE, STATE_TAG, since, first, second, 0)
    --#end
    end
end
