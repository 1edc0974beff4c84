#!lua flags=allow-oom
--#repeatable
-- Deletes sessions of one user, and their entries.
--
-- KEYS[1]      the user's index
-- KEYS[1 + i]  session i
-- ARGV[i]      its entry in the index
-- Reply        how many sessions were deleted, and how many were no longer listed, which may have
--              moved to a new id
--#include core/includes/permission.lua
--#include patterns/session/includes/index.lua
local entries, keys, deleted = {}, {}, 0
for i, entry in ipairs(ARGV) do
    if redis.call('ZSCORE', KEYS[1], entry) then
        require_command('DEL', KEYS[1 + i])
        entries[#entries + 1], keys[#keys + 1] = entry, KEYS[1 + i]
    end
end
if #keys > 0 then
    unlist(KEYS[1], entries)
    deleted = redis.call('DEL', unpack(keys))
end
return { deleted, #ARGV - #keys }
