-- A room is a sorted set of members, scored by the Unix time in ms at which each goes offline. ARGV[1] is
-- the caller's time in ms, or '' to use the server's.
--#defines now
--#include core/includes/time.lua
local now = ARGV[1] ~= '' and ARGV[1] + 0 or math.floor(server_us() / 1000)
