#!lua flags=allow-oom
-- Removes a job in any state.
--
-- KEYS     see includes/keys.lua
-- ARGV[1]  the id
-- Reply    1 if there was such a job, else 0
--#include core/includes/time.lua
--#include patterns/queue/includes/keys.lua
local now = server_us()
--#include patterns/queue/includes/changes.lua
local record = call('HGET', records, ARGV[1])
if not record then
    return 0
end
changes.erase(ARGV[1], record)
changes.commit()
return 1
