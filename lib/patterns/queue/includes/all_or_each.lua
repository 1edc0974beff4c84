--#defines all_or_each

-- Returns a batch's reply. run(first, count) does that many items and returns their results, or raises an
-- error before it writes. After an error the items are run one by one, so that it fails only those that
-- would have failed alone.
local function all_or_each(count, run)
    if count == 1 then
        return run(1, 1)
    end
    local ok, replies = pcall(run, 1, count)
    if not ok then
        replies = {}
        for i = 1, count do
            local done, result = pcall(run, i, 1)
            replies[i] = done and result[1] or type(result) == 'table' and result or { err = result }
        end
    end
    return replies
end
