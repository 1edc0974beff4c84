#!lua flags=allow-oom
-- Retries or removes some of the dead jobs.
-- KEYS: see keys.lua
-- ARGV: 'retry' or 'purge', how many at most, the latest death that counts or 0 for all so far
-- Reply: how many, that latest death
--#include patterns/queue/revive.lua
local latest = ARGV[3] ~= '0' and ARGV[3] or format('%d', math.max(tonumber(last_stamp) or 0, now))
local ids = call('ZRANGEBYSCORE', dead, '-inf', latest, 'LIMIT', 0, ARGV[2])
local sweep = ARGV[1] == 'retry' and revive or erase
for i, record in ipairs(call_all('HMGET', records, ids)) do
    sweep(ids[i], record)
end
commit()
return { #ids, latest }
