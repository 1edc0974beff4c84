--#defines to_table

-- Turns a list of names and values, as XINFO gives them, into a table.
local function to_table(words)
    local values = {}
    for i = 1, #words, 2 do
        values[words[i]] = words[i + 1]
    end
    return values
end
