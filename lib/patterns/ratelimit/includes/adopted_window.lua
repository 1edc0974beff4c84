-- A fixed window that the caller has put in the key. Other programs may increment the counter too. They may count past
-- the limit, and may need the counter for longer, so the expiry of an existing one is never changed.
--
-- STATE: 0, since the caller knows the window; and the count.
--#needs key, stored, window, write, format, state, amount, pack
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
    --#end
    --#if settles or not refund
    state = pack(STATE, STATE_TAG, 0, count, 0, 0)
    --#end

    if count ~= used and stored then
        write('SET', key, format('%d', count), 'KEEPTTL')
    --#if not refund
    elseif count ~= used then
        write('SET', key, format('%d', count), 'PX', format('%d', window))
    --#end
    end
end
