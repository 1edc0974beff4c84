#!lua flags=no-writes
-- Reads a session of older code. A stranger chose the key, so anything but a hash is no session.
--
-- KEYS[1]  the old session
-- ARGV[1]  the most fields that it may have; or with option only_user, the field that names its user
-- Reply    its PTTL, and its names and values, of which there are none if there is no session. With
--          only_user, just that field, which is empty if it is missing
--#option only_user
local key, fields = KEYS[1], {}
if redis.call('TYPE', key).ok == 'hash' then
--#if only_user
    fields = { ARGV[1], redis.call('HGET', key, ARGV[1]) or '' }
--#else
    if redis.call('HLEN', key) > ARGV[1] + 0 then
        return { err = 'RANGE a session to import may have at most ' .. ARGV[1] .. ' fields' }
    end
    fields = redis.call('HGETALL', key)
--#end
end
return { redis.call('PTTL', key), fields }
