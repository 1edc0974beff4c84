--#defines sum

-- Adds two scores. Raises RANGE if the sum overflows, or if it rounds whole numbers.
local function sum(a, b)
    local total = a + b
    if total >= 2 ^ 53 or total <= -2 ^ 53 then
        if math.abs(total) == math.huge then
            error({ err = 'RANGE the score would overflow' })
        end
--#if not decays
        if a % 1 == 0 and b % 1 == 0 and (total - a ~= b or total - b ~= a) then
            error({ err = 'RANGE the score would lose digits' })
        end
--#end
    end
    return total
end
