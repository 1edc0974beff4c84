#!lua
--#batch
-- Adds to counters that have bounds or must exist, or with idempotency keys.
-- KEYS: for each item a counter, and a receipt if receipts have a life
-- ARGV: see guard.lua; then for each item its delta and the furthest value that may take it
-- Reply: for each item the new value, { 'repeated', the value then } or a refusal
--#include core/includes/batch.lua
--#include core/includes/expiry.lua
--#include core/includes/number.lua
--#include patterns/counter/includes/guard.lua
local function add(key, receipt, delta, furthest)
    local earlier = receipt and recall(receipt, delta)
    if earlier then
        return earlier
    end
    local stored = redis.call('GET', key)
    local refused = refusal(stored, delta, furthest)
    if refused then
        return refused
    end
    local value = delta == '1' and redis.call('INCR', key) or redis.call('INCRBY', key, delta)
    -- From 2^53 on Lua has rounded it.
    if value >= 9007199254740992 or value <= -9007199254740992 then
        value = redis.call('GET', key)
    end
    if not stored then
        expire_new(key, ARGV[1])
    end
    if receipt then
        remember(receipt, delta, type(value) == 'number' and int(value) or value)
    end
    return value
end

local once = receipt_ms ~= '0'
local count = once and #KEYS / 2 or #KEYS
return run_batch(count, nil, function(results, first)
    for i = first, count do
        results[i] = add(KEYS[once and 2 * i - 1 or i], once and KEYS[2 * i], ARGV[2 + 2 * i], ARGV[3 + 2 * i])
    end
end)
