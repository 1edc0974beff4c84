-- Stores a token bucket's or a sliding counter's state until at least needed_until, in ms. See state_expiry.lua.
--#needs key, state, needed_until, expiry, old_expiry, now_us, clock, write, format, known_texts
--#include patterns/ratelimit/includes/records.lua
if clock then
    local ttl = math.max(needed_until - now_us / 1000, MIN_CLOCK_TTL) + 1
    write('SET', key, state, 'PX', format('%d', math.min(ttl, LATEST_EXPIRY)))
elseif expiry == old_expiry then
    write('SETRANGE', key, '0', state) -- It keeps the expiry, for half the cost of SET.
else
    --#if fused
    write('SET', key, state, 'PXAT', known_texts[expiry] or format('%d', expiry))
    --#else
    write('SET', key, state, 'PXAT', format('%d', expiry))
    --#end
end
