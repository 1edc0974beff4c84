-- Giving out stamps, and writing the state hash.
--#defines first_free_stamp, save_state
--#needs now
--#include core/includes/wake.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/state.lua
local first_free_stamp = math.max((tonumber(last_stamp) or 0) + 1, now)

-- Stores the latest stamp given out, if there is one. With has_new_work, wakes the waiting workers.
local function save_state(stamp, has_new_work)
    local fields = stamp and { 'stamp', string.format('%d', stamp) } or {}
    if has_new_work and not woken and wake(channel) then
        fields[#fields + 1], fields[#fields + 2] = 'woken', '1'
    end
    if #fields > 0 then
        call('HSET', state, unpack(fields))
    end
end
