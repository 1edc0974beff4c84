#!lua
--#fold
-- Spends from counters that expire when their window ends. It writes first and undoes a denial,
-- which makes the usual case a single call.
-- KEYS: a counter for each item
-- ARGV: limit, window in ms, the caller's time in ms or '', then a cost for each item
-- Reply: for each item what is now spent, or -1 less that if denied; then the time in ms
--#include core/number.lua
--#include core/time.lua
local call, pcall, type, keys = redis.call, redis.pcall, type, KEYS
local limit, window, clock = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local now = clock or math.floor(server_us() / 1000)
local start = now - now % window
-- A key outlives its window by a moment.
local may_be_stale = not clock and now - start < 20

local results, text, cost = {}, ARGV[4], tonumber(ARGV[4])
local varied = ARGV[5]
for i = 1, #keys do
    local key = keys[i]
    if varied then
        text = ARGV[3 + i]
        cost = tonumber(text)
    end
    local spent = pcall('INCRBY', key, text)
    if type(spent) ~= 'number' then
        results[i] = spent
    else
        if may_be_stale and spent > cost and call('PEXPIRETIME', key) <= start then
            spent = cost
        end
        if spent == cost then
            if clock then
                call('PEXPIRE', key, int(math.max(window, 3600000)))
            else
                call('SET', key, text, 'PXAT', int(start + window))
            end
        elseif spent > limit then
            spent = -1 - call('DECRBY', key, text)
        end
        results[i] = spent
    end
end
results[#keys + 1] = now
return results
