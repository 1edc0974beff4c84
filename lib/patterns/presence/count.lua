#!lua flags=no-writes
-- Counts the members that are online.
--
-- KEYS[1]  the room
-- ARGV[1]  the caller's time in ms, or ''
-- ARGV[2]  a room's time to live in ms
-- Reply    the count
--#include patterns/presence/includes/online.lua
return redis.call('ZCOUNT', KEYS[1], soonest, latest)
