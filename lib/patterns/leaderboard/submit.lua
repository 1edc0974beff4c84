#!lua
--#batch
-- Submits scores to a board of any kind.
--
-- KEYS, ARGV         begin as in includes/board.lua
-- ARGV[A + 1]        the most members, or 0
-- ARGV[A + 2]        the expiry: see core/includes/expiry.lua
-- ARGV[A + 3i]       item i's mode: 'set', 'add' or 'best'
-- ARGV[A + 3i + 1]   its score
-- ARGV[A + 3i + 2]   its member
-- Reply              for each item, a standing (see includes/standing.lua), or 0 if not with_result
--#include core/includes/batch.lua
--#include core/includes/expiry.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/require_expire.lua
--#option with_result
local max_members, expiry = tonumber(ARGV[BOARD_ARGS + 1]), ARGV[BOARD_ARGS + 2]
require_expire(board, expiry)

--#if with_result or stamped or dense
--#include patterns/leaderboard/includes/size.lua
--#else
local size = max_members > 0 and call('ZCARD', board) or 0 -- Only a cap needs it.
--#end
--#include patterns/leaderboard/includes/store.lua
--#include patterns/leaderboard/includes/trim.lua
--#if with_result
--#include patterns/leaderboard/includes/require_once.lua
--#include patterns/leaderboard/includes/standing.lua
--#end
--#if with_result and ordinal
--#include patterns/leaderboard/includes/rank_command.lua
--#end
local applied = false

local function submit(mode, score, member)
--#inline patterns/leaderboard/includes/element.lua
    local old = element and call('ZSCORE', board, element)
    local new = next_score(old, mode, score)
    local new_size = old and size or size + 1
    local trims = max_members > 0 and new_size > max_members
    if trims then
        require_trim()
    end
--#if with_result
    if new or trims then
--#if ordinal
        require_once(rank_command, board, '')
--#else
        require_once('ZCOUNT', board, '0', '0')
--#end
    end
--#end

    if new then
--#if stamped
        element = store(member, element, old, new, next_time(new)) -- luacheck: ignore 311
--#else
        store(member, element, old, new)
--#end
        size = new_size
    end
    if trims then
        trim(size - max_members)
    end
--#if with_result
    local result = standing(element, (not trims or call('ZSCORE', board, element)) and (new or old))
--#else
    local result = 0
--#end
    applied = true
    return result
end

local count = (#ARGV - BOARD_ARGS - 2) / 3
local reply = run_batch(count, nil, function(results, first)
    for i = first, count do
        results[i] = submit(unpack(ARGV, BOARD_ARGS + 3 * i, BOARD_ARGS + 3 * i + 2))
    end
end)
if applied and expiry ~= '0' then
    for i = 1, BOARD_KEYS do
        expire(KEYS[i], expiry)
    end
end
return reply
