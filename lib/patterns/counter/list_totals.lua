#!lua flags=no-writes
-- Reads all of a subject's totals, unless that would hold the server up.
-- KEYS: the hash
-- ARGV: the most to read
-- Reply: names and values, or how many there are if too many
local count = redis.call('HLEN', KEYS[1])
return count > ARGV[1] + 0 and count or redis.call('HGETALL', KEYS[1])
