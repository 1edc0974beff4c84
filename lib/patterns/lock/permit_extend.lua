#!lua flags=allow-oom
--#batch
--#lone
--#repeatable
-- Starts the leases of permits again. If one has ended, it wakes the waiters: see release.lua.
--
-- KEYS[i]      item i's semaphore
-- ARGV[1]      the lease in ms
-- ARGV[1 + i]  item i's owner
-- Reply        for each item 1 if it holds a permit, else 0
--#include patterns/lock/includes/each_lease.lua
--#include patterns/lock/includes/grant.lua
--#include patterns/lock/includes/permits.lua
local lease_end = string.format('%d', now + ARGV[1])

return each_lease(function(semaphore, owner)
    if not holds(semaphore, owner) then
        --#include core/includes/wake.lua
        wake(semaphore)
        return 0
    end
    grant(semaphore, owner, lease_end, false)
    return 1
end)
