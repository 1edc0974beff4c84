#!lua flags=allow-oom
-- KEYS: see keys.lua
-- ARGV: the id
-- Reply: 1 if there was such a job, else 0
--#include patterns/queue/changes.lua
local record = call('HGET', records, ARGV[1])
if record then
    erase(ARGV[1], record)
    commit()
end
return record and 1 or 0
