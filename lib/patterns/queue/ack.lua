#!lua flags=allow-oom
-- Acknowledges different jobs that have one lease token. It is a faster special case of settle.lua.
--
-- KEYS         see includes/key_names.lua
-- ARGV[1]      their leased records up to ATTEMPTS_AT
-- ARGV[1 + i]  item i's id
-- Reply        the numbers of the items whose receipts were not valid, in order; then the error of all
--              the others, if the ACL refused them. If a job has extras: the reply of settle.lua, in an array
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/lost_key.lua
--#include patterns/queue/includes/record.lua
do
    local guard = call('HMGET', state, 'guard')[1]
    --#inline patterns/queue/includes/check_guard.lua
    local head, ids, sub = ARGV[1], { unpack(ARGV, 2) }, string.sub
    local found, valid, stale, has_extras = call('HMGET', records, unpack(ids)), 0, {}, false
    for i = 1, #ids do
        local record = found[i]
        if not record or sub(record, 1, ATTEMPTS_AT - 1) ~= head then
            stale[#stale + 1] = i
        elseif #record < TAIL_AT then
            valid = valid + 1
            ids[valid] = ids[i]
        else
            has_extras = true
        end
    end
    if valid > 0 and not has_extras then
        local removed = redis.acl_check_cmd('HDEL', records, '')
            and redis.pcall('ZREM', leased, unpack(ids, 1, valid))
        if type(removed) == 'number' then
            call('HDEL', records, unpack(ids, 1, valid))
            call('HDEL', payloads, unpack(ids, 1, valid))
        else
            stale[#stale + 1] = removed or { err = 'NOPERM this user may not run HDEL' }
        end
    end
    if not has_extras then
        return stale
    end
end

--#include patterns/queue/includes/settle_items.lua
local items = { '' }
for i = 2, #ARGV do
    items[2 * i - 2], items[2 * i - 1] = ARGV[i], ARGV[1]
end
return { settle_items(items) }
