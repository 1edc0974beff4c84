--#include patterns/leaderboard/board.lua
-- What the scripts that work on the draft of a union begin with.
-- KEYS: the draft, as in board.lua; the number of its latest step; the set of members seen in this
--       source, as a scan may repeat one
-- ARGV: see board.lua; the draft's size and its steps, as last heard; its time to live in ms
local width = 1 + (stamps and 1 or 0) + (levels and 1 or 0)
local step_key, ttl = KEYS[width + 1], ARGV[6]
local steps = tonumber(call('GET', step_key) or 0)

-- A failover may take back a step that changed only scores, which the size would not show.
local intact = steps == tonumber(ARGV[5]) and call('ZCARD', board) == tonumber(ARGV[4])
