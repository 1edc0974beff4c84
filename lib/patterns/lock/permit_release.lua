#!lua flags=allow-oom
--#batch
--#lone
-- Returns permits, and wakes those who wait for them.
--
-- KEYS[i]  item i's semaphore
-- ARGV[i]  its owner
-- Reply    for each item 1 if it held a permit, else 0
--#include core/includes/wake.lua
--#include patterns/lock/includes/each_permit.lua
--#include patterns/lock/includes/permits.lua
return each_permit(function(key, owner)
    if not holds(key, owner) then
        return 0
    end
    wake(key)
    call('ZREM', key, owner)
    return 1
end)
