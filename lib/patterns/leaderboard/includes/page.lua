-- A page is one flat array, because nested ones cost the server more:
--
--   each row's element and score. With decay, the score is nil if it ties with the row before
--   each row's rank, in the page of friends.lua only
--   each row's data or nil, if KEYS[K + 1] is given: the hash of the members' data
--   the board's size, how many members match, the first row's position from 0, and its rank
--#defines finish_page
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/get_many.lua
--#include patterns/leaderboard/includes/size.lua
--#if decays
--#include patterns/leaderboard/includes/decayed_text.lua
--#end

-- page holds the elements and stored scores of count rows, and perhaps their ranks. Appends the rest.
local function finish_page(page, count, matching, position, rank)
--#if decays
    for i = 2 * count, 2, -2 do
        page[i] = page[i] ~= page[i - 2] and decayed_text(page[i])
    end
--#end
    local length = #page
    if KEYS[BOARD_KEYS + 1] then
        local members = {}
        for i = 1, count do
--#if stamped
            members[i] = string.sub(page[2 * i - 1], STAMP_SIZE + 1)
--#else
            members[i] = page[2 * i - 1]
--#end
        end
        local data = get_many('HMGET', 'HGET', KEYS[BOARD_KEYS + 1], members, 1, count)
        for i = 1, count do
            page[length + i] = data[i]
        end
        length = length + count
    end
    page[length + 1] = size
    page[length + 2] = matching
    page[length + 3] = position
    page[length + 4] = rank
    return page
end
