#!lua flags=no-writes
--#batch
--#lone
-- Tells where members stand, on the boards that bare_read.lua does not serve.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- ARGV[A + i]  item i's member
-- Reply        for each item, a standing: see includes/standing.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/standing_helpers.lua
--#skip ordinal and not stamped and not decays
--#if lone
local element = ARGV[BOARD_ARGS + 1]
--#if stamped
local stamp = call('HMGET', stamps, element)[1]
element = stamp and stamp .. element or ''
--#end
local stored = call('ZMSCORE', board, element)[1]
--#inline patterns/leaderboard/includes/standing.lua
return standing
--#else
--#if stamped
local elements = call('HMGET', stamps, unpack(ARGV, BOARD_ARGS + 1))
for i = 1, #elements do
    elements[i] = elements[i] and elements[i] .. ARGV[BOARD_ARGS + i] or ''
end
--#else
local elements = { unpack(ARGV, BOARD_ARGS + 1) }
--#end
local scores = call('ZMSCORE', board, unpack(elements))
--#include core/includes/batch.lua
return run_batch(#elements, nil, function(results, first)
    for i = first, #elements do
        local element, stored = elements[i], scores[i] -- luacheck: ignore 211/element
--#inline patterns/leaderboard/includes/standing.lua
        results[i] = standing
    end
end)
--#end
