-- What every script of a queue begins with.
-- KEYS: the channel, then those named below. The channel's key never exists, which keeps a script
--       from running, and failing half way, while the slot migrates.
--
-- A record is the job's state (r, d, l or x), the tokens of its push (8 bytes) and its lease (12),
-- five doubles (priority, attempts, payload size, time pushed, stamp), and a dead job's reason. The
-- stamp is when it became or becomes ready, or died. Times are in microseconds.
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
