#!lua flags=allow-oom
-- Acknowledges different jobs that have one lease token. It is a faster special case of settle.lua.
--
-- KEYS         see includes/keys.lua
-- ARGV[1]      their leased records up to ATTEMPTS_AT
-- ARGV[1 + i]  item i's id
-- Reply        the numbers of the items whose receipts were not valid, in order; then the error of all
--              the others, if the ACL refused them
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
call('HLEN', state) -- Fails if it is of another type, as the scripts that read it do.
local head, ids, sub = ARGV[1], { unpack(ARGV, 2) }, string.sub
local found, valid, stale = call('HMGET', records, unpack(ids)), 0, {}
for i = 1, #ids do
    local record = found[i]
    if record and sub(record, 1, ATTEMPTS_AT - 1) == head then
        valid = valid + 1
        ids[valid] = ids[i]
    else
        stale[#stale + 1] = i
    end
end
if valid > 0 then
    local removed = redis.acl_check_cmd('HDEL', records, '') and redis.pcall('ZREM', leased, unpack(ids, 1, valid))
    if type(removed) ~= 'number' then
        stale[#stale + 1] = removed or { err = 'NOPERM this user may not run HDEL' }
        return stale
    end
    call('HDEL', records, unpack(ids, 1, valid))
    call('HDEL', payloads, unpack(ids, 1, valid))
end
return stale
