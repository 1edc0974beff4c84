-- The keys and arguments of the scripts that work on a union's staging board.
--
-- KEYS, ARGV   begin as in board.lua, for the staging board
-- KEYS[K + 1]  the number of steps that have been added to it
-- KEYS[K + 2]  the set of members seen in the current source, because a scan may repeat one
-- ARGV[A + 1]  the staging board's size, according to the client
-- ARGV[A + 2]  its number of steps, according to the client
-- ARGV[A + 3]  the time to live of these keys in ms
--#defines step_key, steps, expected_steps, staging_ttl, intact
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/size.lua
local step_key, staging_ttl = KEYS[BOARD_KEYS + 1], ARGV[BOARD_ARGS + 3]
local steps, expected_steps = tonumber(call('GET', step_key) or 0), tonumber(ARGV[BOARD_ARGS + 2])

-- A failover may lose a step that changed only scores, which the size would not show.
local intact = steps == expected_steps and size == tonumber(ARGV[BOARD_ARGS + 1])
