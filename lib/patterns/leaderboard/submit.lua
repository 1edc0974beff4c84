#!lua
--#batch
--#lone
-- Submits scores to a board of any kind.
--
-- KEYS, ARGV        begin as in includes/board.lua
-- ARGV[A + 1]       the most members, or 0
-- ARGV[A + 2]       the expiry: see core/includes/expiry_if_new.lua. Or 'persist', to remove any
-- ARGV[A + 3i]      item i's mode: 'set', 'add' or 'best'
-- ARGV[A + 3i + 1]  its score
-- ARGV[A + 3i + 2]  its member
-- Reply             for each item, a standing (see includes/standing.lua), or 0 if not with_result
--#include core/includes/expiry.lua
--#include patterns/leaderboard/includes/board.lua
--#option with_result
--#include patterns/leaderboard/includes/require_once.lua
--#include patterns/leaderboard/includes/score.lua
--#include patterns/leaderboard/includes/sum.lua
--#if stamped
--#include patterns/leaderboard/includes/now.lua
--#include patterns/leaderboard/includes/stamp.lua
--#end
local max_members, trimmed = ARGV[BOARD_ARGS + 1] == '0' and 0 or ARGV[BOARD_ARGS + 1] + 0, 0
--#if with_result
--#include patterns/leaderboard/includes/standing_helpers.lua
--#elseif stamped or dense
--#include patterns/leaderboard/includes/size.lua
--#else
local size = max_members > 0 and call('ZCARD', board) or 0 -- Only a cap needs it.
--#end
local when = ARGV[BOARD_ARGS + 2]
if when ~= '0' and when ~= 'persist' then
--#if not stamped and not dense and not decays
    local key = board
--#inline core/includes/expiry_if_new.lua
--#end
    require_expire(board, when)
end
--#include patterns/leaderboard/includes/stale_index.lua

--#if lone
local mode, score, member = ARGV[BOARD_ARGS + 3], ARGV[BOARD_ARGS + 4], ARGV[BOARD_ARGS + 5]
--#inline patterns/leaderboard/includes/submit_item.lua
local reply, applied = standing, true
--#else
--#include core/includes/batch.lua
local count, applied = (#ARGV - BOARD_ARGS - 2) / 3, false
local reply = run_batch(count, nil, function(results, from)
    for item = from, count do
        local at = BOARD_ARGS + 3 * item
        local mode, score, member = ARGV[at], ARGV[at + 1], ARGV[at + 2]
--#inline patterns/leaderboard/includes/submit_item.lua
        results[item], applied = standing, true
    end
end)
--#end

if applied and when ~= '0' then
    for i = 1, BOARD_KEYS do
        if when == 'persist' then
            redis.pcall('PERSIST', KEYS[i]) -- A user who never needed this right can still submit.
        else
            expire(KEYS[i], when)
        end
    end
end
return reply
