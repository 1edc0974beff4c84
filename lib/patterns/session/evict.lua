#!lua flags=allow-oom
--#repeatable
-- Deletes sessions of one user, and their entries.
-- KEYS: the user's index, then the sessions
-- ARGV: their entries in the index
-- Reply: how many were alive, and how many were no longer listed: those may have a new id by now
--#include patterns/session/includes/index.lua
local ended, missed = 0, 0
for i, entry in ipairs(ARGV) do
    if redis.call('ZSCORE', KEYS[1], entry) then
        ended = ended + redis.call('DEL', KEYS[i + 1])
    else
        missed = missed + 1
    end
end
unlist(KEYS[1], ARGV)
return { ended, missed }
