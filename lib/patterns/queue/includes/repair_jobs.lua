-- What repair.lua does with each element of the keys that hold jobs. They count in found.
--#defines sets, index_job, drop_payload, is_record, rebuild
--#defines check_record, member_checker, check_payload, check_head, check_line
--#needs now, found
--#include core/includes/number.lua
--#include patterns/queue/includes/extras.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/settings.lua
--#include patterns/queue/includes/watchers.lua
local sets = { r = ready, d = delayed, l = leased, x = dead, w = waiting }

local function is_record(record)
    return record and #record >= TAIL_AT - 1 and sets[record:sub(STATE_AT, STATE_AT)] and pcall(extras_of, record)
end

-- Adds a job to the set of its state, and to heads if it belongs there. Returns whether it was missing.
-- A lease whose end is not known starts again, since its worker may still hold it.
local function index_job(id, record)
    local job_state, member = member_of(id, record)
    local score = job_state == 'r' and 0 - record:byte(PRIORITY_AT) or job_state == 'w' and 0
        or job_state == 'l' and now + setting(LEASE_MS) * 1000 or struct.unpack('>I7', record, STAMP_AT)
    local was_missing, _, order = call('ZADD', sets[job_state], 'NX', int(score), member) == 1, extras_of(record)
    if order ~= '' and job_state ~= 'w' and job_state ~= 'x' and call('HEXISTS', heads, order) == 0 then
        call('HSET', heads, order, id)
        return true
    end
    return was_missing
end

-- Makes a job without a payload dead, so that its id can be listed. A leased one can still be acknowledged.
local function drop_payload(id, record)
    local job_state, member = member_of(id, record)
    local flags, order, more = extras_of(record)
    if job_state == 'l' then
        record = record:sub(1, TAIL_AT - 1) .. pack_extras(bit.bor(flags, NO_PAYLOAD), order, more)
    else
        call('ZREM', sets[job_state], member)
        record = 'x' .. HAS_EXTRAS .. record:sub(ATTEMPTS_AT, STAMP_AT - 1) .. struct.pack('>I7', now)
            .. pack_extras(NO_PAYLOAD, order, '') .. NO_PAYLOAD_REASON
        wake_watchers(id)
    end
    call('HSET', payloads, id, '')
    call('HSET', records, id, record)
    index_job(id, record)
    found.payloads = found.payloads + 1
end

local function check_record(id, record)
    if not is_record(record) then
        call('HDEL', records, id) -- A later pass rebuilds it.
    elseif call('HEXISTS', payloads, id) == 0 then
        drop_payload(id, record)
    elseif index_job(id, record) then
        found.recovered = found.recovered + 1
    end
end

-- Writes a record from what another key tells. Its attempts start again, and no receipt matches it.
local function rebuild(id, job_state, priority, stamp, tail)
    local record = struct.pack('>c0c0I4I4Bc0I7I7c0', job_state, NO_LEASE, job_state == 'l' and 1 or 0,
        call('HSTRLEN', payloads, id), priority, '--------', math.min(stamp, now), stamp, tail)
    if call('HEXISTS', payloads, id) == 0 then
        return drop_payload(id, record)
    end
    call('HSET', records, id, record)
    index_job(id, record)
    wake_watchers(id) -- Their mark was in the record.
    found.recovered = found.recovered + 1
end

local function member_checker(job_state)
    local id_at = 1 + (job_state == 'r' and STAMP_SIZE or job_state == 'w' and ORDER_SIZE + STAMP_SIZE or 0)
    return function(member, score)
        local id = member:sub(id_at)
        local record = call('HMGET', records, id)[1]
        if record or id == '' then
            local its_state, its_member = member_of(id, record or '')
            if its_state ~= job_state or its_member ~= member then
                call('ZREM', sets[job_state], member)
            end
        elseif job_state == 'r' then
            rebuild(id, 'r', -score % 256, struct.unpack('>I7', member), '')
        elseif job_state == 'w' then
            rebuild(id, 'w', 0, now, pack_extras(0, member:sub(1, ORDER_SIZE), member:sub(ORDER_SIZE + 1, id_at - 1)))
        else
            rebuild(id, job_state, 0, job_state == 'l' and now or tonumber(score),
                job_state == 'x' and 'its reason was lost' or '')
        end
    end
end

local function check_payload(id)
    if call('HEXISTS', records, id) == 0 then
        rebuild(id, 'r', 0, now, '')
    end
end

local function check_head(order, id)
    local record = call('HMGET', records, id)[1] or 'x'
    local flags, its_order, more = extras_of(record)
    if record:find('^[wx]') or its_order ~= '' and its_order ~= order then
        call('HDEL', heads, order)
    elseif its_order == '' then
        call('HSET', records, id, record:sub(1, TAIL_AT - 1) .. pack_extras(flags, order, more))
    end
end

-- If a waiting job's order key has no head, the first in line becomes it. A reserve finds it when it is due.
local function check_line(member)
    local order = member:sub(1, ORDER_SIZE)
    local first = call('HEXISTS', heads, order) == 0
        and call('ZRANGEBYLEX', waiting, '[' .. order, '+', 'LIMIT', '0', '1')[1]
    if first then
        local id = first:sub(ORDER_SIZE + STAMP_SIZE + 1)
        local record = call('HMGET', records, id)[1]
        record = 'd' .. record:sub(TOKEN_AT, TAIL_AT - 1) .. pack_extras(extras_of(record), order, '')
        call('ZREM', waiting, first)
        call('HSET', records, id, record)
        index_job(id, record)
        found.recovered = found.recovered + 1
    end
end
