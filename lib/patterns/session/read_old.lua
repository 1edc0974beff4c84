#!lua flags=no-writes
-- Reads a session of older code. A stranger chose the key, so anything but a hash is no session.
--
-- KEYS[1]  the old session
-- ARGV[1]  the most fields that it may have
-- Reply    its PTTL, and its names and values, of which there are none if there is no session
local length = redis.call('TYPE', KEYS[1]).ok == 'hash' and redis.call('HLEN', KEYS[1]) or 0
if length > ARGV[1] + 0 then
    return { err = 'RANGE a session to import may have at most ' .. ARGV[1] .. ' fields' }
end
return { redis.call('PTTL', KEYS[1]), length > 0 and redis.call('HGETALL', KEYS[1]) or {} }
