-- Names the queue's keys, counts its jobs, and checks that the keys agree. The counting also finds a
-- key of another type before anything is written.
--
-- KEYS[1]  channel   the shard channel that wakes workers. No such key ever exists, so the server
--                    refuses the script while the slot migrates, and it cannot fail half way
-- KEYS[2]  state     a hash: see state.lua
-- KEYS[3]  records   a hash of records by id: see record.lua
-- KEYS[4]  payloads  a hash of payloads by id
-- KEYS[5]  ready     a sorted set of stamp .. id, scored by the negated priority; plus 256 for
--                    a suspect (see reserve.lua)
-- KEYS[6]  delayed   a sorted set of ids, scored by when they are due
-- KEYS[7]  leased    a sorted set of ids, scored by when their leases end
-- KEYS[8]  dead      a sorted set of ids, scored by when they died
--#defines call, channel, state, records, payloads, ready, delayed, leased, dead
--#defines ready_count, delayed_count, leased_count, dead_count, job_count
local call = redis.call
local channel, state = KEYS[1], KEYS[2]
local records, payloads, ready, delayed, leased, dead = unpack(KEYS, 3)
local ready_count, delayed_count = call('ZCARD', ready), call('ZCARD', delayed)
local leased_count, dead_count = call('ZCARD', leased), call('ZCARD', dead)
local job_count = ready_count + delayed_count + leased_count + dead_count
if call('HLEN', records) ~= job_count or call('HLEN', payloads) ~= job_count then
    error({ err = 'BADDATA the keys of the queue disagree: one was evicted or changed by hand' })
end
