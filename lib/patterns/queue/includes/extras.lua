-- What only some records have. A live job has extras if its record has a tail, and a dead one if its
-- token is HAS_EXTRAS. They are a byte of flags and then two strings, each after a byte with its length:
--
-- order  the digest of its order key, or nothing
-- more   of a waiting job, its place in line; of one that RUNS_AGAIN, the order and the place that it will
--        then have, or nothing
--#defines WATCHED, RUNS_AGAIN, NO_PAYLOAD, NO_PAYLOAD_REASON, HAS_EXTRAS
--#defines extras_of, pack_extras, member_of
--#include patterns/queue/includes/record.lua
local WATCHED = 1 -- Somebody waits for its end, on its own channel.
local RUNS_AGAIN = 2 -- It was replaced while leased, and starts anew when the lease is over.
local NO_PAYLOAD = 4 -- Its payload was lost, so it must not be delivered again.
local NO_PAYLOAD_REASON = 'its payload was lost'
local HAS_EXTRAS = '+-----------'

-- Returns flags, order and more.
local function extras_of(record)
    if #record < TAIL_AT or record:find('^x[^+]') then
        return 0, '', ''
    end
    return struct.unpack('BBc0Bc0', record, TAIL_AT)
end

local function pack_extras(flags, order, more)
    return flags == 0 and order == '' and '' or struct.pack('BBc0Bc0', flags, #order, order, #more, more)
end

-- Returns a job's state, and its member in the sorted set of that state.
local function member_of(id, record)
    local job_state = record:sub(STATE_AT, STATE_AT)
    if job_state == 'w' then
        local _, order, place = extras_of(record)
        return job_state, order .. place .. id
    end
    return job_state, job_state == 'r' and record:sub(STAMP_AT, TAIL_AT - 1) .. id or id
end
