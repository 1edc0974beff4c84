-- Inline this to add delta to the counter at key, if it has no bounds: the server itself refuses an
-- overflow. amount is delta as a number. It gives the names of increment.lua.
--#defines value, reply
--#needs key, amount, expire_command, expire_time, can_expire
if not can_expire and redis.call('PTTL', key) < 0 then
    error({ err = 'NOPERM this user may not run ' .. expire_command })
end
--#inline patterns/counter/includes/increment.lua
if value == amount and expire_command and can_expire then -- The key may be new.
    redis.call(expire_command, key, expire_time, 'NX')
end
