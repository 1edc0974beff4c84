#!lua flags=allow-oom
--#batch
-- KEYS: a lock for each item
-- ARGV: the lease, which is not used; then an owner for each item
-- Reply: for each item 1 if it held the lock, else 0
--#include core/includes/wake.lua
--#include patterns/lock/owned.lua
local reply, owned, value_of = find_owned(true)
for i = 1, #owned do
    if string.byte(value_of[owned[i]], -1) == 33 then -- '!'
        wake(owned[i])
    end
end
if #owned > 0 then
    redis.call('DEL', unpack(owned))
end
return reply
