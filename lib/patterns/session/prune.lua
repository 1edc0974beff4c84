#!lua flags=allow-oom
--#repeatable
-- Removes the entries of sessions that no longer exist: evicted, or deleted by an interrupted logout.
--
-- KEYS[1]      the user's index
-- KEYS[1 + i]  session i
-- ARGV[i]      its entry in the index
-- Reply        how many did not exist, and 0
--#include patterns/session/includes/index.lua
local gone = {}
for i, entry in ipairs(ARGV) do
    if redis.call('EXISTS', KEYS[1 + i]) == 0 then
        gone[#gone + 1] = entry
    end
end
unlist(KEYS[1], gone)
return { #gone, 0 }
