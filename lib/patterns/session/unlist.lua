#!lua flags=allow-oom
--#repeatable
-- KEYS: a user's index
-- ARGV: the entry of a session that has ended
-- Reply: 1
--#include patterns/session/includes/index.lua
unlist(KEYS[1], ARGV)
return 1
