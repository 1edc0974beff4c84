-- A fixed window on a counter that other programs also increment. The caller has put the window in the key. The others
-- may count past the limit, and may need the counter for longer, so the expiry of an existing one is never changed.
--
-- STATE: 0, which the caller replaces by the window's start; and the count.
--#needs key, stored, window, clock, write, format, state, amount, pack
--#include patterns/ratelimit/includes/records.lua
do
    local used = stored and (string.find(stored, '^%d+$') and stored + 0 or EXACT) or 0
    if used >= EXACT then
        error({ err = NOT_A_LIMIT })
    end

    --#if refund
    local count = math.max(0, used - amount)
    --#else
    --#inline patterns/ratelimit/includes/admit.lua
    local count = used + spent
    state = pack(STATE, STATE_TAG, 0, count, 0, 0)
    --#end

    if count ~= used and stored then
        write('SET', key, format('%d', count), 'KEEPTTL')
    --#if not refund
    elseif count ~= used then
        -- It outlasts the next window, for machines whose clocks lag and programs that also weigh the last window.
        local ttl = window + math.max(window, clock and MIN_CLOCK_TTL or 1000)
        write('SET', key, format('%d', count), 'PX', format('%d', ttl))
    --#end
    end
end
