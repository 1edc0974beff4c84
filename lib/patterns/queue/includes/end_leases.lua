-- Ends the leases of the jobs in others, a list of { id, record, request }: see settle.lua. It adds those
-- that leave a result to kept.
--#needs others, kept
--#include patterns/queue/includes/changes.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/settings.lua
do
    local function return_after(id, record, attempts, delay)
        local stamp = changes.next_stamp()
        --#inline patterns/queue/includes/time_of_stamp.lua
        changes.move(id, record, delay > 0 and 'd' or 'r', attempts, delay > 0 and stamp_time + delay or stamp)
    end

    local function return_job(id, record, action)
        local letter, attempts = action:sub(1, 1), struct.unpack('>I4', record, ATTEMPTS_AT)
        if action == 'g0' then
            changes.move(id, record, 'r', attempts - 1)
        elseif letter == 'g' then
            return_after(id, record, attempts - 1, action:sub(2) * 1000)
        elseif letter == 'r' or attempts >= setting(MAX_ATTEMPTS) then
            changes.move(id, record, 'x', attempts, changes.next_stamp(), action:sub(letter == 'r' and 2 or 3))
        else
            local pause_ms = math.min(setting(BACKOFF_MS) * 2 ^ math.min(attempts - 1, 60), setting(MAX_BACKOFF_MS))
            local delay = math.floor(pause_ms * 1000 * (1 - action:byte(2) / (2 * 255))) -- Jitter takes up to half.
            return_after(id, record, attempts, delay)
        end
    end

    local max_dead = math.huge
    for _, job in ipairs(others) do
        local id, record, action = job[1], job[2], job[3]:sub(ATTEMPTS_AT)
        if action ~= '' and action:sub(1, 1) ~= 'c' then
            return_job(id, record, action)
            max_dead = setting(MAX_DEAD)
        elseif changes.erase(id, record, true) and action ~= '' then
            kept[#kept + 1], kept[#kept + 2], kept[#kept + 3] = id, record, job[3]
        end
    end
    changes.commit(max_dead, true)
end
