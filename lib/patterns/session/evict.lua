#!lua flags=allow-oom
--#repeatable
-- Deletes sessions of one user, and their entries.
-- KEYS: the user's index, then the sessions
-- ARGV: their entries in the index
-- Reply: how many were alive
redis.call('ZREM', KEYS[1], unpack(ARGV))
return redis.call('DEL', unpack(KEYS, 2))
