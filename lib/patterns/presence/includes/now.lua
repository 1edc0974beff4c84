--#defines now
-- A room is a sorted set of members by the time, in Unix ms, at which each goes offline.
-- ARGV starts with the caller's time in ms, or ''.
--#include core/includes/time.lua
local now = ARGV[1] ~= '' and ARGV[1] + 0 or math.floor(server_us() / 1000)
