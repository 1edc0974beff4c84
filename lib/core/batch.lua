-- Runs a batch and returns its reply, with common after the results. items(results, first) must set
-- results[i] for each item from first on, in order. If it raises an error, that becomes the result
-- of the item it was at, and it is run again from the next. This costs one protected call a batch
-- rather than one an item.
local function run_batch(count, common, items)
    local results = count == 1 and { nil, nil } or { unpack({}, 1, count + 1) } -- It need not grow.
    local first = 1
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
    results[count + 1] = common
    return results
end
