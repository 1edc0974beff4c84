#!lua flags=allow-oom
-- KEYS: see keys.lua, whose check this must do without
-- Reply: how many keys there were
return redis.call('UNLINK', unpack(KEYS, 2))
