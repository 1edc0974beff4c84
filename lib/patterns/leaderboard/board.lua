-- What every script of a board begins with.
-- KEYS: the board; then its stamps, if ties go by time; then its levels, if ranks are dense
-- ARGV: its style (see board.c), its half-life in ms or 0, the caller's time in ms or ''
--
-- With ties by time, a member is stored behind a stamp of 16 digits that sorts it among equal
-- scores, and the hash of stamps finds it. The levels are a sorted set of the distinct scores.
-- luacheck: ignore 211/low
local call, style = redis.call, ARGV[1]
local low, ties, ranking = style:sub(1, 1) == 'l', style:sub(2, 2), style:sub(3, 3)
local board = KEYS[1]
local stamps = ties ~= 'm' and KEYS[2]
local levels = ranking == 'd' and KEYS[stamps and 3 or 2]

-- An index that was evicted would give wrong answers without a word.
if stamps or levels then
    local size = call('ZCARD', board)
    if size > 0 and ((stamps and call('HLEN', stamps) ~= size) or (levels and call('ZCARD', levels) == 0)) then
        return { err = 'BADDATA the board and its index disagree' }
    end
end
