--#defines sum

-- Adds b to the score a. Raises RANGE if the sum overflows or, unless may_round, rounds whole numbers.
local function sum(a, b, may_round)
    local total = a + b
    if (total >= 2 ^ 53 or total <= -2 ^ 53) and b ~= 0 then
        if math.abs(total) == math.huge then
            error({ err = 'RANGE the score would overflow' })
        elseif not may_round and a % 1 == 0 and b % 1 == 0 and (total - a ~= b or total - b ~= a) then
            error({ err = 'RANGE the score would lose digits' })
        end
    end
    return total
end
