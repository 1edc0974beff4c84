-- A session is a hash. Field 'u' holds its CSRF token and its user. Field 't' holds seven numbers:
-- when it was created, in microseconds; the ms from then to its last renewal, and to the issue of its
-- id; the ms that the renewal granted; its own idle and absolute ms, or 0; and the size of the
-- application's fields, which have a '.' before their names.
--
-- An id that was replaced leaves a hash with only field 'n', the salt that derives its successor.

-- Returns the record. If there is none it returns nil and the hash, as the script's reply.
local function read_record(key)
    local text = redis.call('HGET', key, 't')
    if not text then
        local size, salt = redis.call('HLEN', key), redis.call('HGET', key, 'n')
        if size == 0 or (size == 1 and salt) then
            return nil, salt and { 'n', salt } or {}
        end
    end
    local record = {}
    record.created, record.renewed, record.issued, record.granted, record.idle, record.absolute, record.size =
        string.match(text or '', '^(%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+)$')
    if not record.created then
        error({ err = 'BADDATA it is not a session' })
    end
    return record
end
