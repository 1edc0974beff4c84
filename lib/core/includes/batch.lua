-- Runs the items of a batch, so that an error fails one item and not the rest.
--#defines run_batch

-- Returns the batch's reply: count results, then common. items(results, first) must set results[i]
-- for each item from first on, in order. If it raises an error, the error becomes the result of the
-- current item, and items is called again for the rest. So a batch costs one pcall, not one per item.
local function run_batch(count, common, items)
    local results = count == 1 and { nil, nil } or { unpack(KEYS, -count, 0) } -- count + 1 nils, as room.
    local first = 1
    results[count + 1] = common -- items may replace it.
    while first <= count do
        local ok, fault = pcall(items, results, first)
        if ok then
            break
        end
        while results[first] ~= nil do
            first = first + 1
        end
        results[first] = type(fault) == 'table' and fault or { err = fault }
        first = first + 1
    end
    return results
end
