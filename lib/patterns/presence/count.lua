#!lua flags=no-writes
-- Counts the members that are online.
--
-- KEYS[1]  the room
-- ARGV[1]  the caller's time in ms, or ''
-- Reply    the count
--#include core/includes/number.lua
--#include patterns/presence/includes/now.lua
return redis.call('ZCOUNT', KEYS[1], int(now + 1), '+inf')
