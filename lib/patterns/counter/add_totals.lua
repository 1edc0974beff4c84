#!lua
--#batch
--#lone
-- Adds to named totals: for each item, to all of its totals or to none. With option once, each item
-- has an idempotency key.
--
-- KEYS[i]      item i's hash; with once, KEYS[2i - 1] is that and KEYS[2i] its receipt
-- ARGV[1]      the expiry of a new key: see prepare_expiry() in core/includes/expiry.lua
-- ARGV[2]      1 if totals must exist, else 0
-- ARGV[3]      with once: a receipt's life in ms
-- Then for each item, where all items have the same number N of totals:
--              N names
--              N deltas
--              N furthest values to which those may be added: see includes/guard.lua
--              with once: a digest of the request
-- Reply        for each item: the values before the add, joined by spaces; a refusal followed by the
--              total's name; or what check_receipt() returned, whose outcome is the values after it
--#option once
--#include core/includes/batch.lua
--#include core/includes/expiry.lua
local when, must_exist, receipt_ms = ARGV[1], ARGV[2] == '1', ARGV[3]
--#include patterns/counter/includes/guard.lua
--#include patterns/counter/includes/receipt.lua
--#if once
local SHARED, KEYS_EACH, DIGESTS = 3, 2, 1
--#else
local SHARED, KEYS_EACH, DIGESTS = 2, 1, 0
--#end
local count = #KEYS / KEYS_EACH
local each = (#ARGV - SHARED) / count
local totals = (each - DIGESTS) / 3

local function add_item(i)
    local key, base = KEYS[(i - 1) * KEYS_EACH + 1], SHARED + (i - 1) * each
--#if once
    local receipt, request = KEYS[2 * i], ARGV[base + each]
    local earlier = check_receipt(receipt, request)
    if earlier then
        return earlier
    end
--#end
    local values = redis.call('HMGET', key, unpack(ARGV, base + 1, base + totals))
    local may_be_new = not values[1]
    for n = 1, totals do
        local refused = refusal(values[n], ARGV[base + totals + n], ARGV[base + 2 * totals + n])
        if refused then
            refused[3] = ARGV[base + n]
            return refused
        end
        values[n] = values[n] or '0'
    end
    local new_expiry = may_be_new and prepare_expiry(key, when)
    for n = 1, totals do
        redis.call('HINCRBY', key, ARGV[base + n], ARGV[base + totals + n])
    end
--#if once
    write_receipt(receipt, request, table.concat(redis.call('HMGET', key, unpack(ARGV, base + 1, base + totals)), ' '))
--#end
    if new_expiry then
        expire(key, new_expiry)
    end
    return totals == 1 and values[1] or table.concat(values, ' ')
end

--#if lone
return add_item(1)
--#else
return run_batch(count, nil, function(results, first)
    for i = first, count do
        results[i] = add_item(i)
    end
end)
--#end
