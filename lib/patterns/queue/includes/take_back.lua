-- Notes where the jobs in expired, whose leases have ended, and the delayed ones in due go.
--#needs now, expired, due, is_behind
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/changes.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/settings.lua
for i, record in ipairs(call_all('HMGET', records, expired)) do
    local attempts = struct.unpack('>I4', record, ATTEMPTS_AT)
    local left = setting(MAX_ATTEMPTS) - attempts
    if left <= 0 then
        changes.move(expired[i], record, 'x', attempts, changes.next_stamp(), 'its lease ended without an answer')
    else
        --#if for_worker
        changes.move(expired[i], record, (attempts > 1 or left == 1) and 's' or 'r', attempts)
        --#else
        changes.move(expired[i], record, 'r', attempts)
        --#end
    end
end
for i, record in ipairs(call_all('HMGET', records, due)) do
    local attempts = struct.unpack('>I4', record, ATTEMPTS_AT)
    local pushed, stamp = struct.unpack('>I7I7', record, PUSHED_AT)
    if stamp > now and pushed <= now then -- step_back.lua brought it forward, for a clock that was slow.
        changes.move(due[i], record, 'd', attempts, stamp)
    else
        changes.move(due[i], record, 'r', attempts, (is_behind or stamp > now) and changes.next_stamp() or nil)
    end
end
