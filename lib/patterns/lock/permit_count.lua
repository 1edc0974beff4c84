#!lua flags=no-writes
-- Counts the permits that are held.
--
-- KEYS[1]  the semaphore
-- Reply    how many leases have not ended
--#include patterns/lock/includes/permits.lua
return call('ZCOUNT', KEYS[1], string.format('(%d', now), '+inf')
