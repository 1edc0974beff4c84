-- Computes factor * multiplier / divisor as a quotient and a remainder, exactly even if the product is too large for
-- a double.
--#defines quotient, remainder
--#needs factor, multiplier, divisor
--#include patterns/ratelimit/includes/records.lua
local quotient, remainder = 0, factor * multiplier
if remainder < EXACT then
    quotient, remainder = (remainder - remainder % divisor) / divisor, remainder % divisor
else -- Long multiplication, one bit of the multiplier at a time.
    local addend, bits_left, bit_value = factor % divisor, multiplier, EXACT
    remainder = 0
    while bit_value >= 1 do
        quotient, remainder = quotient * 2, remainder * 2
        if remainder >= divisor then
            quotient, remainder = quotient + 1, remainder - divisor
        end
        if bits_left >= bit_value then
            bits_left, remainder = bits_left - bit_value, remainder + addend
            if remainder >= divisor then
                quotient, remainder = quotient + 1, remainder - divisor
            end
        end
        bit_value = bit_value / 2
    end
    quotient = quotient + (factor - addend) / divisor * multiplier
end
