#!lua flags=allow-oom
--#batch
--#lone
-- Returns permits, and wakes those who wait for them. A former holder wakes them too: see release.lua.
--
-- KEYS[i]  item i's semaphore
-- ARGV[i]  its owner
-- Reply    for each item 1 if it held a permit, else 0
--#include core/includes/wake.lua
--#include patterns/lock/includes/each_lease.lua
--#include patterns/lock/includes/permits.lua
return each_lease(function(key, owner)
    wake(key)
    if not holds(key, owner) then
        return 0
    end
    call('ZREM', key, owner)
    return 1
end)
