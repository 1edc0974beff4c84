#!lua
--#batch
-- Adds to named totals: for each item, to all or to none.
-- KEYS: for each item a hash, and a receipt if receipts have a life
-- ARGV: see guard.lua; then for each item a digest of its request, and for each of equally many
--       totals its name, its delta and the furthest value that may take it
-- Reply: for each item { 'added' or 'repeated', the values joined by spaces }, or a refusal followed
--        by the total's name
--#include core/includes/batch.lua
--#include core/includes/expiry.lua
--#include patterns/counter/includes/guard.lua
local function add(key, receipt, first, last)
    local request = ARGV[first]
    local earlier = receipt and recall(receipt, request)
    if earlier then
        return earlier
    end
    local names = {}
    for at = first + 1, last, 3 do
        names[#names + 1] = ARGV[at]
    end
    local stored = redis.call('HMGET', key, unpack(names))
    for n, name in ipairs(names) do
        local refused = refusal(stored[n], ARGV[first + 3 * n - 1], ARGV[first + 3 * n])
        if refused then
            refused[3] = name
            return refused
        end
    end
    for n, name in ipairs(names) do
        redis.call('HINCRBY', key, name, ARGV[first + 3 * n - 1])
    end
    if not stored[1] then
        expire_new(key, ARGV[1])
    end
    local values = table.concat(redis.call('HMGET', key, unpack(names)), ' ')
    if receipt then
        remember(receipt, request, values)
    end
    return { 'added', values }
end

local once = receipt_ms ~= '0'
local count = once and #KEYS / 2 or #KEYS
local each = (#ARGV - 3) / count
return run_batch(count, nil, function(results, first)
    for i = first, count do
        results[i] = add(KEYS[once and 2 * i - 1 or i], once and KEYS[2 * i], 4 + (i - 1) * each, 3 + i * each)
    end
end)
