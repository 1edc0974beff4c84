-- The keys and arguments that describe a board. pat__board_keys() and pat__board_args() write them.
--
-- KEYS[1]  the board: a sorted set
-- KEYS[2]  if stamped (ties go by time): a hash from each member to its stamp
-- KEYS[.]  if dense: the levels, a sorted set with one element for each distinct score
-- ARGV[1]  the order: 'high' or 'low' scores win, then if stamped '-first' or '-last'
-- ARGV[2]  if stamped or decays: the caller's Unix time in ms, or '' to use the server's
-- ARGV[3]  if decays: the half-life in ms
--
-- A script's own keys and arguments follow. Its header calls them KEYS[K + n] and ARGV[A + n], where K
-- is BOARD_KEYS and A is BOARD_ARGS.
--
-- An "element" is what the sorted set holds for a member: the member itself or, if stamped, its stamp
-- and then the member. The stamp's digits sort the elements that have equal scores.
--#defines call, board, stamps, levels, low, BOARD_KEYS, BOARD_ARGS, STAMP_SIZE
--#option ranking ordinal competition dense
--#option stamped
--#option decays
local STAMP_SIZE = 16

--#if stamped and dense
local BOARD_KEYS = 3
--#elseif stamped or dense
local BOARD_KEYS = 2
--#else
local BOARD_KEYS = 1
--#end

--#if decays
local BOARD_ARGS = 3
--#elseif stamped
local BOARD_ARGS = 2
--#else
local BOARD_ARGS = 1
--#end

local call, board = redis.call, KEYS[1]
--#if stamped
local stamps = KEYS[2]
local low = ARGV[1] == 'low-first' or ARGV[1] == 'low-last'
--#else
local low = ARGV[1] == 'low'
--#end
--#if dense
local levels = KEYS[BOARD_KEYS]
--#end
