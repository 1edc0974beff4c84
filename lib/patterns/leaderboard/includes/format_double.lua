--#defines format_double

-- Formats a number with all its digits. '%d' is much cheaper, but has only 32 bits on some servers.
local function format_double(number)
    return string.format(number % 1 == 0 and number > -2 ^ 31 and number < 2 ^ 31 and '%d' or '%.17g', number)
end
