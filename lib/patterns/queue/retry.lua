#!lua flags=allow-oom
-- KEYS: see keys.lua
-- ARGV: the id
-- Reply: 1 if it was dead, else 0
--#include patterns/queue/revive.lua
local record = call('HGET', records, ARGV[1])
if not record or record:sub(1, 1) ~= 'x' then
    return 0
end
revive(ARGV[1], record)
commit()
return 1
