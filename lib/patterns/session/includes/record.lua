--#defines read_record
-- A session is a hash whose values say what they are, so that HVALS reads it: half the reply of
-- HGETALL, and the reply is most of what a touch costs.
--
-- Field 'u' holds 'u', the CSRF token and the user. Field 't' holds 't' and seven numbers: when it was
-- created, in microseconds; the ms from then to its last renewal, and to the issue of its id; the ms
-- that the renewal granted; its own idle and absolute ms, or 0; and the size of the application's
-- fields. Each of those has a '.' before its name, and holds the name's length, ':', name and value.
--
-- An id that was replaced leaves a hash with only field 'n': 'n' and the salt that derives its successor.

-- Returns the record. If there is none it returns nil and the hash, as the script's reply.
local function read_record(key)
    local text = redis.call('HGET', key, 't')
    if not text then
        local size, salt = redis.call('HLEN', key), redis.call('HGET', key, 'n')
        if size == 0 or (size == 1 and salt) then
            return nil, { salt or nil }
        end
    end
    local record = {}
    record.created, record.renewed, record.issued, record.granted, record.idle, record.absolute, record.size =
        string.match(text or '', '^t(%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+)$')
    if not record.created then
        error({ err = 'BADDATA it is not a session' })
    end
    return record
end
