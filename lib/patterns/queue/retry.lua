#!lua flags=allow-oom
-- Makes a dead job ready.
--
-- KEYS     see includes/keys.lua
-- ARGV[1]  the id
-- Reply    1 if it was dead, else 0
--#include core/includes/time.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
local now = server_us()
--#include patterns/queue/includes/changes.lua
local record = call('HGET', records, ARGV[1])
if not record or record:sub(STATE_AT, STATE_AT) ~= 'x' then
    return 0
end
changes.move(ARGV[1], record, 'r', 0, changes.next_stamp())
changes.commit(nil, true)
return 1
