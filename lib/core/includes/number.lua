--#defines int

-- Formats a whole number. Lua's own conversion keeps only 14 digits.
local function int(number)
    return string.format('%d', number)
end
