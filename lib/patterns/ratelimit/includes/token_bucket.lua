-- A token bucket (GCRA). It keeps the tokens that are missing rather than the time at which they will be back, so a
-- change of rate keeps what was spent. A fraction of a token is exact too, so no rounding accumulates.
--
-- STATE: a time in microseconds; the whole tokens missing then; a further fraction of a token, whose denominator is
-- the window in microseconds; and when the key expires.
--#needs window_us, limit, now_us, clock, time, state, amount, receipt, stored, pack, unpack_record
--#include patterns/ratelimit/includes/records.lua
do
    local since, whole, fraction, old_expiry = 0, 0, 0, -1
    if stored then
        local tag
        if #stored == STATE_SIZE then
            tag, since, whole, fraction, old_expiry = unpack_record(STATE, stored)
        end
        if tag ~= STATE_TAG then
            error({ err = NOT_A_LIMIT })
        end
    end
    if since < now_us then
        local refill_us = now_us - since
        --#inline patterns/ratelimit/includes/token_bucket_refill.lua
        since = now_us
    elseif since > now_us + MAX_STEP * 1000 and not clock then
        since, old_expiry = now_us, 0
    end

    --#if refund
    -- The receipt is when the refill will have made up for that check and all before it. So the refund is the
    -- refill until then, but at most amount.
    local changed = receipt > since and whole + fraction > 0
    if changed then
        local least_whole, least_fraction, refill_us = whole - amount, fraction, math.min(receipt - since, EXACT)
        --#inline patterns/ratelimit/includes/token_bucket_refill.lua
        if whole < least_whole or whole == least_whole and fraction < least_fraction then
            whole, fraction = least_whole, least_fraction
        end
    end
    --#else
    local used = fraction > 0 and whole + 1 or whole
    --#inline patterns/ratelimit/includes/admit.lua
    local changed = spent > 0
    whole = whole + spent
    --#end

    if changed then
        local needed_until = (since + (whole * window_us + fraction) / limit) / 1000 + 2
        --#inline patterns/ratelimit/includes/state_expiry.lua
        state = pack(STATE, STATE_TAG, since, whole, fraction, expiry)
        --#inline patterns/ratelimit/includes/write_state.lua
    --#if settles or not refund
    else
        --#if not look and not refund
        local needed_until = (since + (whole * window_us + fraction) / limit) / 1000 + 2
        if needed_until > old_expiry and used > 0 and not clock then -- The rate was lowered, or the clock stepped.
            local second, third = whole, fraction
            --#inline patterns/ratelimit/includes/rewrite_state.lua
        end
        --#end
        state = pack(STATE, STATE_TAG, since, whole, fraction, old_expiry > 0 and old_expiry or 0)
    --#end
    end
    --#if spend and not fused and not settles
    time = since ~= now_us and time -- Usually the STATE tells the time, so the reply need not.
    --#end
end
