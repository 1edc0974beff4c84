-- A session is a hash. Each value says what it is, so that HVALS can read the session: its reply is
-- half the size of HGETALL's, and the reply is most of what a touch costs.
--
--   't'      the record: 't', then CREATED RENEWED ISSUED GRANTED IDLE ABSOLUTE SIZE (see docs/keys.md)
--   'u'      'u', the CSRF token and the user
--   '.NAME'  an application's field: the length of NAME, ':', NAME and the value
--
-- An id that was replaced leaves a hash with only the field 'n': 'n' and the salt of the new id.
--#defines HANDLE_LENGTH, RECORD_TIMES, RECORD_SIZE, read_record

-- CREATED has this many digits. It is the session's handle, and begins its entry in the index.
local HANDLE_LENGTH = 16

-- Captures CREATED, RENEWED, ISSUED, GRANTED, and all that follows.
local RECORD_TIMES = '^t(%d+) (%d+) (%d+) (%d+)( %d+ %d+ %d+)$'

-- Captures all that precedes SIZE, and SIZE.
local RECORD_SIZE = '^(t%d+ %d+ %d+ %d+ %d+ %d+ )(%d+)$'

-- Returns what one of those patterns captures from the record. If there is no session it returns nil
-- and the values of the hash, which make the script's reply: none, or that of 'n'.
local function read_record(key, pattern)
    local text = redis.call('HGET', key, 't')
    if not text then
        local length, salt = redis.call('HLEN', key), redis.call('HGET', key, 'n')
        if length == 0 or (length == 1 and salt) then
            return nil, { salt or nil }
        end
    end
    local first, second, third, fourth, fifth = string.match(text or '', pattern)
    if not first then
        error({ err = 'BADDATA it is not a session' })
    end
    return first, second, third, fourth, fifth
end
