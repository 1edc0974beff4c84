-- format('%d', number) is string.format. A script that serves several checks remembers the results.
--#defines format, known_texts
--#if spend and not fused or lone
local format = string.format
--#else
local known_texts = {}

local function format(pattern, number)
    local text = known_texts[number]
    if not text then
        text = string.format(pattern, number)
        known_texts[number] = text
    end
    return text
end
--#end
