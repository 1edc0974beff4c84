#!lua flags=allow-oom
--#repeatable
-- Drops the entries of sessions that are gone: evicted, or deleted by a logout that broke off.
-- KEYS: the user's index, then the sessions
-- ARGV: their entries in the index
-- Reply: how many were gone, and 0
--#include patterns/session/includes/index.lua
local gone = {}
for i, entry in ipairs(ARGV) do
    if redis.call('EXISTS', KEYS[i + 1]) == 0 then
        gone[#gone + 1] = entry
    end
end
unlist(KEYS[1], gone)
return { #gone, 0 }
