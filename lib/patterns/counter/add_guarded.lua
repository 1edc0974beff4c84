#!lua
--#batch
--#lone
-- Adds to counters that have bounds or must exist, or (option once) with idempotency keys.
--
-- KEYS[i]           item i's counter; with once, KEYS[2i - 1] is that and KEYS[2i] its receipt
-- ARGV[1]           the expiry of a new key: see core/includes/decode_expiry.lua
-- ARGV[2]           1 if counters must exist, else 0
-- ARGV[3]           with once: a receipt's life in ms. S is 3 then, and otherwise 2
-- ARGV[S + 2i - 1]  item i's delta
-- ARGV[S + 2i]      the furthest value to which it may be added: see includes/guard.lua
-- Reply             for each item: the new value, a refusal, or what check_receipt() returned
--#option once
--#include core/includes/batch.lua
--#include core/includes/number.lua
local must_exist, receipt_ms = ARGV[2] == '1', ARGV[3]
--#include patterns/counter/includes/add_guarded.lua
--#include patterns/counter/includes/receipt.lua
--#if once
local SHARED, KEYS_EACH = 3, 2

local function add_item(i)
    local receipt, delta = KEYS[2 * i], ARGV[SHARED + 2 * i - 1]
    local reply = check_receipt(receipt, delta) or add_guarded(KEYS[2 * i - 1], delta, ARGV[SHARED + 2 * i], ARGV[1])
    if type(reply) ~= 'table' then
        write_receipt(receipt, delta, type(reply) == 'number' and int(reply) or reply)
    end
    return reply
end
--#else
local SHARED, KEYS_EACH = 2, 1

local function add_item(i)
    return add_guarded(KEYS[i], ARGV[SHARED + 2 * i - 1], ARGV[SHARED + 2 * i], ARGV[1])
end
--#end

--#if lone
return add_item(1)
--#else
local count = #KEYS / KEYS_EACH
return run_batch(count, nil, function(results, first)
    for i = first, count do
        results[i] = add_item(i)
    end
end)
--#end
