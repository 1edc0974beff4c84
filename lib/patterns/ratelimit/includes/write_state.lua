-- Stores a token bucket's or a sliding counter's STATE until at least needed_until, in ms, and sets state to it.
--#needs key, state, since, first, second, needed_until, old_expiry, now_us, clock, write, format, known_texts, pack
--#include patterns/ratelimit/includes/records.lua
if clock then
    state = pack(STATE, STATE_TAG, since, first, second, 0)
    local ttl = math.max(needed_until - now_us / 1000, MIN_CLOCK_TTL) + 1
    write('SET', key, state, 'PX', format('%d', math.min(ttl, LATEST_EXPIRY)))
else
    -- Rounded up to a second, the expiry is often set already. SETRANGE keeps it, for half the cost of SET.
    local expiry = needed_until < LATEST_EXPIRY and needed_until - needed_until % 1000 + 1000 or LATEST_EXPIRY
    state = pack(STATE, STATE_TAG, since, first, second, expiry)
    if expiry == old_expiry then
        write('SETRANGE', key, '0', state)
    else
        --#if fused
        write('SET', key, state, 'PXAT', known_texts[expiry] or format('%d', expiry))
        --#else
        write('SET', key, state, 'PXAT', format('%d', expiry))
        --#end
    end
end
