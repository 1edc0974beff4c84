-- The last number of a stored STATE: the time in ms at which its key expires, or 0 on the caller's clock. It is
-- needed_until rounded up to a second, so that most writes find it set already.
--#defines expiry
--#needs needed_until, clock
--#include patterns/ratelimit/includes/records.lua
local expiry = clock and 0 or needed_until - needed_until % 1000 + 1000
if expiry > LATEST_EXPIRY then
    expiry = LATEST_EXPIRY
end
