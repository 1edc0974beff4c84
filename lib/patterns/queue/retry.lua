#!lua flags=allow-oom
-- Makes a dead job ready.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  the id
-- Reply    1 if it was dead and has its payload, else 0
--#include core/includes/time.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
local now = server_us()
--#include patterns/queue/includes/changes.lua
--#include patterns/queue/includes/revive.lua
local record = call('HGET', records, ARGV[1])
if not (record and record:sub(STATE_AT, STATE_AT) == 'x' and revive(ARGV[1], record)) then
    return 0
end
changes.commit(nil, true)
return 1
