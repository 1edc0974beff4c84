-- Takes what a bucket gains in refill_us microseconds off the tokens that are missing.
--#defines gain
--#needs refill_us, limit, window_us, whole, fraction
local gain = refill_us * limit -- In the unit of fraction.
if gain <= fraction then
    fraction = fraction - gain
elseif gain / window_us > whole + 2 then
    whole, fraction = 0, 0
else
    local factor, multiplier, divisor = refill_us, limit, window_us
    --#inline patterns/ratelimit/includes/scale.lua
    whole, fraction = whole - quotient, fraction - remainder
    if fraction < 0 then
        whole, fraction = whole - 1, fraction + window_us
    end
    if whole < 0 then
        whole, fraction = 0, 0
    end
end
