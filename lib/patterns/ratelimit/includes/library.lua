-- The functions of Lua's library that the algorithms use, as locals. format('%d', number) is string.format, but a
-- script that serves several checks remembers the results.
--#defines pack, unpack_record, format, known_texts
local pack, unpack_record = struct.pack, struct.unpack -- luacheck: ignore
--#if lone or not fused and not any_algorithm or fixed_window and not blocks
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
