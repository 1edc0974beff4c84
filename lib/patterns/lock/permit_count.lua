#!lua flags=no-writes
-- KEYS: the semaphore
-- Reply: how many leases have not ended
--#include core/includes/number.lua
--#include core/includes/time.lua
return redis.call('ZCOUNT', KEYS[1], '(' .. int(server_us() / 1000), '+inf')
