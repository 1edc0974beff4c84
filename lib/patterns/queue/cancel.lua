#!lua flags=allow-oom
-- Removes a job in any state.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  the id
-- Reply    1 if there was such a job, else 0
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/results.lua
local now = server_us()
--#include patterns/queue/includes/changes.lua
local id = ARGV[1]
local record = call('HGET', records, id)
if record then
    changes.erase(id, record)
    changes.commit(nil, false)
elseif unexpired(call('HGET', results, id), now) then
    require_command('HDEL', results, '')
    call('ZREM', finished, id)
    call('HDEL', results, id)
else
    return 0
end
return 1
