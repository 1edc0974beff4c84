-- Unpacks the STATE that a token bucket or a sliding counter has stored. Its last number is when the key expires.
--#defines since, first, second, old_expiry
--#needs stored, unpack_record
--#include patterns/ratelimit/includes/records.lua
local since, first, second, old_expiry = 0, 0, 0, -1
if stored then
    local tag
    if #stored == STATE_SIZE then
        tag, since, first, second, old_expiry = unpack_record(STATE, stored)
    end
    if tag ~= STATE_TAG then
        error({ err = NOT_A_LIMIT })
    end
end
