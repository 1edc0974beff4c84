-- What an add must check before it writes. Counts and deltas are decimal text, since Lua's numbers
-- do not hold all of int64.
--#defines MINUS_SIGN, less, is_count, refusal
--#needs must_exist
local MINUS_SIGN = 45

-- Compares two integers exactly.
local function less(a, b)
    local x, y = a + 0, b + 0
    if x ~= y or a == b then
        return x < y
    end
    return (#a < #b or (#a == #b and a < b)) == (x > 0)
end

local function is_count(text)
    return text == '0' or (string.find(text, '^%-?[1-9]%d*$') and
        (#text < 19 or not (less(text, '-9223372036854775808') or less('9223372036854775807', text))))
end

-- Checks that delta may be added to stored, which is false for a count that does not exist. furthest
-- is the highest count that leaves room for delta, or the lowest if delta is negative. Returns a false
-- value if it may, else an error or a refusal: { 'missing', '' }, { 'low', stored } or { 'high', stored }.
local function refusal(stored, delta, furthest)
    if not stored then
        if must_exist then
            return { 'missing', '' }
        end
        stored = '0'
    elseif not is_count(stored) then
        return { err = 'BADDATA it is not a 64-bit integer' }
    end
    if string.byte(delta) == MINUS_SIGN then
        return less(stored, furthest) and { 'low', stored }
    end
    return less(furthest, stored) and { 'high', stored }
end
