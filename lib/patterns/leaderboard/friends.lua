#!lua flags=no-writes
-- KEYS: see board.lua and page.lua
-- ARGV: see board.lua; the members
-- Reply: a page
--#include patterns/leaderboard/element.lua
--#include patterns/leaderboard/page.lua
local positions, elements = {}, {}
for i = 4, #ARGV do
    local element = element_of(ARGV[i])
    local position = element and call(rank_command, board, element)
    if position and not elements[position] then
        elements[position] = element
        positions[#positions + 1] = position
    end
end
table.sort(positions)
for _, position in ipairs(positions) do
    local score = call('ZSCORE', board, elements[position])
    local _, rank = place(elements[position], score, position)
    add_row(elements[position], score, rank)
end
return page(call('ZCARD', board), 0)
