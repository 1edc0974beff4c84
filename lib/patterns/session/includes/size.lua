--#defines weight
-- What a field adds to its session's size, given the length of what it holds: 0 if it is absent.
local function weight(field, length)
    return math.max(0, length - #tostring(#field - 1) - 1)
end
