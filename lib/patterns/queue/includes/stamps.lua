-- Giving out stamps, and writing the state hash.
--#defines first_free_stamp, save_state
--#needs now
--#include core/includes/wake.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/state.lua
local first_free_stamp = math.max((tonumber(last_stamp) or 0) + 1, now)

-- Stores the latest stamp given out, if there is one. With has_new_work, wakes the waiting workers.
local function save_state(stamp, has_new_work)
    if stamp then
        first_free_stamp = stamp + 1
        call('HSET', state, 'stamp', string.format('%d', stamp))
    end
    if has_new_work and not woken and wake(channel) then
        call('HSET', state, 'woken', '1')
    end
end
