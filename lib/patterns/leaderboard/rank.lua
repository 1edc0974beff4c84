#!lua flags=no-writes
--#batch
-- KEYS: see board.lua
-- ARGV: see board.lua; then a member for each item
-- Reply: a standing for each item (see standing.lua)
--#include patterns/leaderboard/standing.lua
local elements = { unpack(ARGV, 4) }
if stamps then
    for i, stamp in ipairs(call('HMGET', stamps, unpack(elements))) do
        elements[i] = stamp and stamp .. elements[i] or ''
    end
end
local total, results = call('ZCARD', board), call('ZMSCORE', board, unpack(elements))
for i = 1, #elements do
    results[i] = standing(total, elements[i], results[i])
end
return results
