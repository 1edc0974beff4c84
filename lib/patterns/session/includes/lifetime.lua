-- Choosing a session's next expiry.
--#defines now_us, now, renewed_record
--#needs idle_ms, absolute_ms
--#include core/includes/number.lua
--#include core/includes/time.lua
local now_us = server_us()
local now = math.floor(now_us / 1000)

-- Takes the captures of RECORD_TIMES. Returns the record of a session that is renewed now, and its
-- expiry in Unix ms as text; or nil if its absolute timeout has passed.
local function renewed_record(created, issued, rest)
    local created_ms = math.floor(created / 1000)
    -- If the clock has been set back, the session may seem to be created in the future.
    local renewed = now > created_ms and now - created_ms or 0
    local expiry = now + math.min(idle_ms + 0, absolute_ms - renewed)
    if expiry <= now then
        return nil
    end
    return string.format('t%s %d %s %d%s', created, renewed, issued, expiry - now, rest), int(expiry)
end
