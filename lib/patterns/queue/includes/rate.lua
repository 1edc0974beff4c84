-- Applies the handle's rate to a reserve that wants most jobs. It sets allowed to how many may start now,
-- and if that is none, next_start to when one may. note_starts() must then be told how many did.
--
-- starts has an entry for each of the latest starts, the newest first: its time, and the shift that is part
-- of that time. The shift grows when the clock steps back, so that the list's times never go back.
--#defines allowed, next_start, note_starts
--#needs now, most
--#include core/includes/permission.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/settings.lua
local allowed, next_start, note_starts
do
    local rate, window_ms = setting(RATE_LIMIT), setting(RATE_WINDOW_MS)
    local counted, shift, old_shift = math.min(call('LLEN', starts), rate), 0, 0
    if counted > 0 then
        local newest, its_shift = struct.unpack('>I7I7', call('LINDEX', starts, '0'))
        shift, old_shift = math.max(its_shift, newest - now), its_shift
        -- It looks at more than it may add, so that the list shrinks when the rate is not reached.
        local oldest = call('LRANGE', starts, math.max(counted - 2 * most, 0), counted - 1)
        for i = #oldest, 1, -1 do
            next_start = struct.unpack('>I7', oldest[i]) - shift + window_ms * 1000
            if next_start > now then
                break
            end
            counted = counted - 1
        end
    else -- Or only the first reserve of a window would work.
        require_command('LINDEX', starts, '0')
        require_command('LRANGE', starts, '0', '0')
    end
    allowed = math.min(most, rate - counted)
    next_start = allowed == 0 and next_start

    local ttl_ms = math.max(call('PTTL', starts), window_ms + 1)
    if shift > old_shift then
        require_command('LSET', starts, '0', '')
    end
    require_command('LPUSH', starts, '')
    require_command('LTRIM', starts, '0', '0')
    require_command('PEXPIRE', starts, '0')
    note_starts = function(count)
        local entries, entry = {}, struct.pack('>I7I7', now + shift, shift)
        for i = 1, count do
            entries[i] = entry
        end
        if count > 0 then
            call('LPUSH', starts, unpack(entries))
            call('LTRIM', starts, '0', counted + count - 1)
            call('PEXPIRE', starts, string.format('%d', ttl_ms))
        elseif shift > old_shift then
            call('LSET', starts, '0', entry)
        end
    end
end
