-- Refuses a queue that has lost heads, or whose repair has not ended. guard is that field of state.lua.
--#needs guard
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/lost_key.lua
if (guard or waiting_count > 0) and (guard == 'repair' or call('HLEN', heads) == 0) then
    error({ err = LOST_KEY })
end
