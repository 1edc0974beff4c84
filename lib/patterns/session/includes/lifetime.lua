-- Choosing a session's next expiry.
--#defines now_us, now, age_of, renewed_record
--#needs idle_ms, absolute_ms
--#include core/includes/number.lua
--#include core/includes/time.lua
local now_us = server_us()
local now = math.floor(now_us / 1000)

-- Takes captures of RECORD_TIMES, and returns the session's age in ms. One that began while the clock
-- was ahead would not age until the clock caught up, so its age is summed from renewal to renewal.
local function age_of(session, created, renewed, granted)
    local by_clock = now - math.floor(created / 1000)
    if by_clock >= renewed + 0 then
        return by_clock
    end
    local since_renewal = granted - redis.call('PTTL', session)
    if since_renewal >= 0 then
        return renewed + since_renewal
    end
    -- The clock has been set back since the last renewal. It is trusted unless that is impossible.
    return by_clock >= 0 and by_clock or renewed + 0
end

-- Returns the record of a session of this age that is renewed now, and its expiry in Unix ms as text;
-- or nil if its absolute timeout has passed.
local function renewed_record(created, age, issued, rest)
    local granted = math.min(idle_ms + 0, absolute_ms - age)
    if granted <= 0 then
        return nil
    end
    return string.format('t%s %d %s %d%s', created, age, issued, granted, rest), int(now + granted)
end
