--#defines return_job
--#include patterns/queue/includes/changes.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/settings.lua

-- Notes where a leased job goes when it is given back, failed or rejected. action is as in settle.lua.
local function return_job(id, record, action)
    local letter, attempts = action:sub(1, 1), struct.unpack('>I4', record, ATTEMPTS_AT)
    if letter == 'g' then
        local delay = action:sub(2) * 1000
        local due = delay > 0 and changes.next_stamp() + delay
        changes.move(id, record, due and 'd' or 'r', attempts - 1, due)
    elseif letter == 'r' or attempts >= setting(MAX_ATTEMPTS) then
        changes.move(id, record, 'x', attempts, changes.next_stamp(), action:sub(letter == 'r' and 2 or 3))
    else
        local pause_ms = math.min(setting(BACKOFF_MS) * 2 ^ math.min(attempts - 1, 60), setting(MAX_BACKOFF_MS))
        local delay = math.floor(pause_ms * 1000 * (1 - action:byte(2) / (2 * 255))) -- Jitter takes up to half off.
        changes.move(id, record, delay > 0 and 'd' or 'r', attempts, changes.next_stamp() + delay)
    end
end
