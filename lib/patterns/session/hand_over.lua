#!lua flags=allow-oom
-- Ends the session that a login replaces, and keeps its fields for a while, in case the same login
-- comes again. The copy is marked with its digest, in place of its CSRF token.
--
-- KEYS[1]  the session
-- KEYS[2]  the key of the copy, which belongs to the user who logs in
-- ARGV[1]  the start of the session's digest, as long as a CSRF token
-- ARGV[2]  how long to keep the copy, in ms
-- Reply    the values that the session's hash had, now or when it was copied
--#include patterns/session/includes/record.lua
local key, copy, mark = KEYS[1], KEYS[2], 'u' .. ARGV[1]
local found, values = read_record(key, RECORD_SIZE)
if not found then
    local is_copied = #values == 0 and string.sub(redis.call('HGET', copy, 'u') or '', 1, #mark) == mark
    return is_copied and redis.call('HVALS', copy) or values
end

values = redis.call('HVALS', key)
local user = string.sub(redis.call('HGET', key, 'u') or '', #mark + 1)
-- A login must also work for a Redis user who may not keep the copy.
if redis.acl_check_cmd('RENAME', key, copy) and redis.acl_check_cmd('PEXPIRE', copy, '0') then
    redis.call('RENAME', key, copy)
    redis.call('HSET', copy, 'u', mark .. user)
    redis.call('PEXPIRE', copy, ARGV[2])
else
    redis.call('DEL', key)
end
return values
