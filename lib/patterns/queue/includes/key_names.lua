-- Names the queue's keys. Each script declares as many of them as it may need, from the first.
--
-- KEYS[1]   channel   the shard channel that wakes workers. No such key ever exists, so the server
--                     refuses the script while the slot migrates, and it cannot fail half way
-- KEYS[2]   state     a hash: see state.lua
-- KEYS[3]   records   a hash of records by id: see record.lua
-- KEYS[4]   payloads  a hash of payloads by id
-- KEYS[5]   ready     a sorted set of stamp .. id, scored by the negated priority; plus 256 for
--                     a suspect (see reserve.lua)
-- KEYS[6]   delayed   a sorted set of ids, scored by when they are due
-- KEYS[7]   leased    a sorted set of ids, scored by when their leases end
-- KEYS[8]   dead      a sorted set of ids, scored by when they died
-- KEYS[9]   waiting   a sorted set of the jobs behind another of their order key: see heads.lua
-- KEYS[10]  heads     a hash: for each order key, the id of the job whose turn it is
-- KEYS[11]  control   a hash of the pause and the schedules: see control.lua
-- KEYS[12]  ticks     a sorted set that tells when schedules are due
-- KEYS[13]  results   a hash of finished jobs by id: see results.lua
-- KEYS[14]  finished  a sorted set of their ids, scored by when they expire
-- KEYS[15]  starts    a list of when the latest jobs started: see rate.lua
--#defines call, channel, state, records, payloads, ready, delayed, leased, dead
--#defines waiting, heads, control, ticks, results, finished, starts
local call = redis.call
local channel, state, records, payloads = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local ready, delayed, leased, dead, waiting, heads = KEYS[5], KEYS[6], KEYS[7], KEYS[8], KEYS[9], KEYS[10]
local control, ticks, results, finished, starts = KEYS[11], KEYS[12], KEYS[13], KEYS[14], KEYS[15]
