--#defines wake_watchers
--#include core/includes/wake.lua
--#include patterns/queue/includes/key_names.lua

-- Wakes those who wait for a job's end. The id is hashed, since a brace in it could change the slot.
local function wake_watchers(id)
    wake(channel .. ':' .. redis.sha1hex(id))
end
