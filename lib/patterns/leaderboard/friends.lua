#!lua flags=no-writes
-- Reads the rows of given members, each once and best first.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- KEYS[K + 1]  optional: the members' data
-- ARGV[A + i]  member i
-- Reply        a page with each row's rank: see includes/page.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/get_many.lua
--#include patterns/leaderboard/includes/page.lua
--#include patterns/leaderboard/includes/rank_command.lua
--#include patterns/leaderboard/includes/rank_of.lua
--#if stamped
local found_stamps = get_many('HMGET', 'HGET', stamps, ARGV, BOARD_ARGS + 1, #ARGV)
--#end
local positions, element_at, count = {}, {}, 0
for i = BOARD_ARGS + 1, #ARGV do
--#if stamped
    local element = found_stamps[i - BOARD_ARGS] and found_stamps[i - BOARD_ARGS] .. ARGV[i]
--#else
    local element = ARGV[i]
--#end
    local position = element and call(rank_command, board, element)
    if position and not element_at[position] then
        count = count + 1
        positions[count], element_at[position] = position, element
    end
end
table.sort(positions)

local elements, page = {}, { unpack({}, 1, math.min(3 * count + 4, 4000)) } -- Preallocated.
for i = 1, count do
    elements[i] = element_at[positions[i]]
end
local scores = get_many('ZMSCORE', 'ZSCORE', board, elements, 1, count)
for i = 1, count do
    page[2 * i - 1], page[2 * i] = elements[i], scores[i]
end
for i = 1, count do
--#if ordinal
    page[2 * count + i] = positions[i] + 1
--#else
    page[2 * count + i] = scores[i] == scores[i - 1] and page[2 * count + i - 1] or rank_of(scores[i])
--#end
end
return finish_page(page, count, 0, 0, 1)
