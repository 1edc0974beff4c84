#!lua flags=allow-oom
-- Retries or removes the oldest dead jobs: one step of doing so for all of them.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  'retry' or 'purge'
-- ARGV[2]  the most jobs
-- ARGV[3]  the cutoff: jobs that died later are left. '0' in the first step, for the latest so far
-- ARGV[4]  how many jobs earlier steps have left dead, because they cannot be retried
-- Reply    how many jobs it retried or removed, how many it left, and the cutoff
--#include core/includes/time.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
local now = server_us()
--#include patterns/queue/includes/changes.lua
--#include patterns/queue/includes/revive.lua
local cutoff = ARGV[3]
if cutoff == '0' and dead_count > 0 then
    cutoff = string.format('%d', call('ZRANGE', dead, '-1', '-1', 'WITHSCORES')[2])
end
local ids, left = call('ZRANGEBYSCORE', dead, '-inf', cutoff, 'LIMIT', ARGV[4], ARGV[2]), 0
for i, record in ipairs(call_all('HMGET', records, ids)) do
    if ARGV[1] == 'purge' then
        changes.erase(ids[i], record)
    elseif not revive(ids[i], record) then
        left = left + 1
    end
end
changes.commit(nil, true)
return { #ids - left, left, cutoff }
