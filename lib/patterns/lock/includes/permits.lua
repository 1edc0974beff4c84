-- A semaphore is a sorted set of owners, scored by the Unix time in ms at which their leases end.
--#defines call, now, holds
--#include core/includes/time.lua
local call, now = redis.call, math.floor(server_us() / 1000)

local function holds(key, owner)
    local lease_end = call('ZSCORE', key, owner)
    return lease_end and tonumber(lease_end) > now
end
