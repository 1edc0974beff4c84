-- Counts the queue's jobs, and checks that its keys agree. The counting also finds a key of another type
-- before anything is written.
--#defines ready_count, delayed_count, leased_count, dead_count, waiting_count, job_count
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/lost_key.lua
local ready_count, delayed_count = call('ZCARD', ready), call('ZCARD', delayed)
local leased_count, dead_count = call('ZCARD', leased), call('ZCARD', dead)
local job_count = call('HLEN', records)
local waiting_count = job_count - ready_count - delayed_count - leased_count - dead_count
if call('HLEN', payloads) ~= job_count or waiting_count ~= 0 and call('ZCARD', waiting) ~= waiting_count then
    error({ err = LOST_KEY })
end
