#!lua flags=allow-oom
--#batch
--#lone
--#repeatable
-- Starts the leases of permits again.
--
-- KEYS[i]      item i's semaphore
-- ARGV[1]      the lease in ms
-- ARGV[1 + i]  item i's owner
-- Reply        for each item 1 if it holds a permit, else 0
--#include patterns/lock/includes/each_permit.lua
--#include patterns/lock/includes/grant.lua
--#include patterns/lock/includes/permits.lua
local lease_end = string.format('%d', now + ARGV[1])

return each_permit(function(key, owner)
    if not holds(key, owner) then
        return 0
    end
    grant(key, owner, lease_end, false)
    return 1
end)
