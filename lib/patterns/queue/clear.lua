#!lua flags=allow-oom
-- KEYS: see keys.lua, whose check this must do without
-- Reply: how many keys there were
--#include core/wake.lua
wake(KEYS[1]) -- Idle workers must leave their mark again.
return redis.call('UNLINK', unpack(KEYS, 2))
