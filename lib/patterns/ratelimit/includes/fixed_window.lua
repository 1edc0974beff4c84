-- A fixed window: a decimal counter that expires when its window ends. Under the caller's clock, the key names the
-- window instead.
--
-- STATE: the window's start, and the count.
--#needs key, stored, capacity, window, window_start, clock, write, format, state, amount, receipt, pack
--#include patterns/ratelimit/includes/records.lua
do
    local used = stored and (string.find(stored, '^%d+$') and stored + 0 or error({ err = NOT_A_LIMIT })) or 0
    --#if not look and not refund
    local held = used
    --#end
    --#inline patterns/ratelimit/includes/fixed_window_expiry.lua

    --#if refund
    local count = receipt == window_start and math.max(0, used - amount) or used
    --#else
    --#inline patterns/ratelimit/includes/admit.lua
    local count = used + spent
    --#end

    if count ~= used and clock then
        write('SET', key, format('%d', count), 'PX', format('%d', math.max(window, MIN_CLOCK_TTL)))
    elseif count ~= used and used > 0 and count < capacity then
        write('SET', key, format('%d', count), 'KEEPTTL') -- It costs less than setting the same expiry again.
    elseif count ~= used then
        write('SET', key, format('%d', count), 'PXAT', format('%d', window_start + window))
    end
    --#if spend and not settles
    state = count -- For fixed_window_report.lua.
    --#elseif settles or not refund
    state = pack(STATE, STATE_TAG, window_start, count, 0, 0)
    --#end
end
