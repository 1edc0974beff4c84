-- What every script of a queue begins with.
-- KEYS: the channel, then those named below. The channel's key never exists, which keeps a script
--       from running, and failing half way, while the slot migrates.
--
-- A record holds, from these places on, with big-endian numbers and times in microseconds:
--    1 the state: r, d, l or x     14 attempts        22 the priority        31 the time pushed
--    2 the lease's token, or '-'s  18 payload size    23 the push's token    38 the stamp
-- The stamp is when the job became or becomes ready, or died. A dead job's reason follows, from 45.
-- luacheck: ignore 211/channel 211/state
local call = redis.call
local channel, state, records, payloads, ready, delayed, leased, dead = unpack(KEYS)

-- This also finds a key of another type before anything is written.
local size = {
    ready = call('ZCARD', ready), delayed = call('ZCARD', delayed),
    leased = call('ZCARD', leased), dead = call('ZCARD', dead),
}
do
    local jobs = size.ready + size.delayed + size.leased + size.dead
    if call('HLEN', records) ~= jobs or call('HLEN', payloads) ~= jobs then
        return { err = 'BADDATA the keys of the queue disagree: one was evicted or changed by hand' }
    end
end
