-- Checks that control and ticks agree, which also finds a key of another type.
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/lost_key.lua
if call('HLEN', control) ~= call('ZCARD', ticks) then
    error({ err = LOST_KEY })
end
