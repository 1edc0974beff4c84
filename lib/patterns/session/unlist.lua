#!lua flags=allow-oom
--#repeatable
-- Removes the entry of a session that has been deleted.
--
-- KEYS[1]  the user's index
-- ARGV[1]  the entry
-- Reply    1
--#include patterns/session/includes/index.lua
unlist(KEYS[1], ARGV)
return 1
