-- Turns the names and values that XINFO gives into a table.
local function named(words)
    local values = {}
    for i = 1, #words, 2 do
        values[words[i]] = words[i + 1]
    end
    return values
end
