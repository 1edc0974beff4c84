#!lua flags=allow-oom
-- Retries or removes the oldest dead jobs: one step of doing so for all of them.
--
-- KEYS     see includes/keys.lua
-- ARGV[1]  'retry' or 'purge'
-- ARGV[2]  the most jobs
-- ARGV[3]  the cutoff: jobs that died later are left. '0' in the first step, for the latest so far
-- Reply    how many jobs, and the cutoff
--#include core/includes/time.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/keys.lua
local now = server_us()
--#include patterns/queue/includes/changes.lua
local cutoff = ARGV[3]
if cutoff == '0' and dead_count > 0 then
    cutoff = string.format('%d', call('ZRANGE', dead, '-1', '-1', 'WITHSCORES')[2])
end
local ids = call('ZRANGEBYSCORE', dead, '-inf', cutoff, 'LIMIT', '0', ARGV[2])
for i, record in ipairs(call_all('HMGET', records, ids)) do
    if ARGV[1] == 'retry' then
        changes.move(ids[i], record, 'r', 0, changes.next_stamp())
    else
        changes.erase(ids[i], record)
    end
end
changes.commit(nil, true)
return { #ids, cutoff }
