#!lua
--#batch
--#lone
--#repeatable
-- Takes permits.
--
-- KEYS[i]      item i's semaphore
-- ARGV[1]      the lease in ms
-- ARGV[2]      how many permits a semaphore has
-- ARGV[2 + i]  item i's owner
-- Reply        for each item 0 if granted, or else -(ms + 1), where ms is the time until a permit expires
--#include core/includes/permission.lua
--#include patterns/lock/includes/each_lease.lua
--#include patterns/lock/includes/grant.lua
--#include patterns/lock/includes/permits.lua
local MAX_REMOVED = 100
local permits, lease_end = tonumber(ARGV[2]), string.format('%d', now + ARGV[1])
local now_text

return each_lease(function(key, owner)
    local total, expired = call('ZCARD', key), 0
    if total > 0 then
        now_text = now_text or string.format('%d', now)
        expired = call('ZCOUNT', key, '-inf', now_text)
    end
    if total - expired >= permits and not holds(key, owner) then
        local rank = string.format('%d', total - permits) -- Of the lease whose end frees a permit.
        return -1 - (call('ZRANGE', key, rank, rank, 'WITHSCORES')[2] - now)
    end
    if expired > 0 then
        require_command('ZREMRANGEBYRANK', key, '0', '0')
    end
    grant(key, owner, lease_end, total == 0)
    -- Expired leases are removed last, because an emptied key cannot be written while its slot migrates.
    -- They are counted again, as one of them may have been this owner's.
    expired = expired > 0 and math.min(call('ZCOUNT', key, '-inf', now_text), MAX_REMOVED) or 0
    if expired > 0 then
        call('ZREMRANGEBYRANK', key, '0', expired - 1)
    end
    return 0
end)
