--#include core/expiry.lua
-- Gives key its expiry unless it has one, which may be the caller's own.
local function expire_new(key, when)
    if when ~= '0' and redis.call('PTTL', key) == -1 then
        expire(key, when)
    end
end
