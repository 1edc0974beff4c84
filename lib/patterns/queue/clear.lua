#!lua flags=allow-oom
-- Removes every job.
--
-- KEYS   see includes/keys.lua. That is not included, since this must work when its check fails
-- Reply  how many keys there were
return redis.call('UNLINK', unpack(KEYS, 2))
