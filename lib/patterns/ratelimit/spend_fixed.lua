#!lua
--#fold
-- Spends from fixed windows (see fixed_window.lua) that have no blocks. It writes first and undoes a
-- denial, which makes the usual case a single call.
-- KEYS: a counter for each item
-- ARGV: limit, window in ms, the caller's time in ms or '', then a cost for each item
-- Reply: for each item what is now spent, or -1 less that if denied; then the time in
--        microseconds
--#include core/includes/batch.lua
local now = ARGV[3]
local clocked = now ~= ''
if clocked then
    now = now * 1000
else
    local time = redis.call('TIME')
    now = time[1] * 1000000 + time[2]
end
return run_batch(#KEYS, now, function(results, first)
    local call, keys, args = redis.call, KEYS, ARGV
    local limit, window = args[1] + 0, args[2] + 0
    local start = (now - now % (window * 1000)) / 1000
    -- A key outlives its window by a moment.
    local may_be_stale = now / 1000 - start < 20 and not clocked
    local text, varied = args[4], args[5]
    local cost = text + 0
    for i = first, #keys do
        local key = keys[i]
        if varied then
            text = args[3 + i]
            cost = text + 0
        end
        local spent = cost == 1 and call('INCR', key) or call('INCRBY', key, text)
        if spent < cost then
            call('DECRBY', key, text)
            spent = { err = 'BADDATA it is not a rate limit' }
        elseif spent == cost or (may_be_stale and call('PEXPIRETIME', key) <= start) then
            spent = cost
            if clocked then
                call('PEXPIRE', key, window > 3600000 and args[2] or '3600000')
            else
                call('SET', key, text, 'PXAT', string.format('%d', start + window))
            end
        elseif spent > limit then
            spent = -1 - call('DECRBY', key, text)
        end
        results[i] = spent
    end
end)
