#!lua flags=no-writes
-- KEYS: see keys.lua
-- ARGV: offset, count
-- Reply: how many are dead; then ids, records and payloads
--#include patterns/queue/jobs.lua
local first, count = math.min(tonumber(ARGV[1]), size.dead), tonumber(ARGV[2])
local ids = count > 0 and call('ZRANGE', dead, first, first + count - 1) or {}
local found = records_that_fit(ids)
return { size.dead, ids, found, call_all('HMGET', payloads, ids) }
