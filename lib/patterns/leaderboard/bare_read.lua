#!lua flags=no-writes
--#batch
--#lone
-- Reads standings and pages of a bare board with ordinal ranks. They share a script so that they are
-- grouped: native_reads.c sends the group as native commands wherever it can.
--
-- KEYS[1]       the board
-- ARGV[1]       the order: 'high' or 'low'
-- ARGV[2i]      item i: '' for a standing, or how many rows to skip for a page
-- ARGV[2i + 1]  the member, or the most rows to read
-- Reply         for each item, a standing or a page: see includes/standing.lua and includes/page.lua
--#set ranking ordinal
--#set stamped false
--#set decays false
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/standing_helpers.lua
--#if lone
if ARGV[2] == '' then
    local element, stored = ARGV[3], call('ZMSCORE', board, ARGV[3])[1]
--#inline patterns/leaderboard/includes/standing.lua
    return standing
end
--#include patterns/leaderboard/includes/range.lua
return range_page(tonumber(ARGV[2]), tonumber(ARGV[3]), 0)
--#else
--#include core/includes/batch.lua
--#include patterns/leaderboard/includes/range.lua
local count = (#ARGV - 1) / 2

-- One score for each item. Those for pages mean nothing, and are not used.
local function read_scores()
    local members = {}
    for i = 1, count do
        members[i] = ARGV[2 * i + 1]
    end
    return call('ZMSCORE', board, unpack(members))
end

return run_batch(count, nil, function(results, first)
    local scores
    for i = first, count do
        if ARGV[2 * i] == '' then
            scores = scores or read_scores()
            local element, stored = ARGV[2 * i + 1], scores[i]
--#inline patterns/leaderboard/includes/standing.lua
            results[i] = standing
        else
            results[i] = range_page(tonumber(ARGV[2 * i]), tonumber(ARGV[2 * i + 1]), 0)
        end
    end
end)
--#end
