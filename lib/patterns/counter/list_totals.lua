#!lua flags=no-writes
-- Reads all of a subject's totals, unless there are so many that it would block the server.
--
-- KEYS[1]  the hash
-- ARGV[1]  the most totals to read
-- Reply    names and values, or the number of totals if there are too many
local count = redis.call('HLEN', KEYS[1])
return count > ARGV[1] + 0 and count or redis.call('HGETALL', KEYS[1])
