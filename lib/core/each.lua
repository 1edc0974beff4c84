-- Runs item(i) for each item of a batch. An error that it raises becomes that item's result.
local function each(count, item)
    local results = {}
    for i = 1, count do
        local ok, result = pcall(item, i)
        results[i] = (ok or type(result) == 'table') and (result or false) or { err = result }
    end
    return results
end
