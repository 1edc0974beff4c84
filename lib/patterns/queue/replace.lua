#!lua
--#repeatable
-- Adds a job, in place of any that has its id.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  the id
-- ARGV[2]  the payload
-- ARGV[3]  the request, as in push.lua
-- ARGV[4]  the digest of its order key, or nothing
-- Reply    2 if it replaced a job that was neither dead nor finished, else 1
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/extras.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/same_push.lua
local now = server_us()
--#include patterns/queue/includes/changes.lua
local id, request, order = ARGV[1], ARGV[3], ARGV[4]
local old = call('HMGET', records, id)[1]
local done = not old and call('HMGET', results, id)[1]
local first_reply = (old or done) and result_if_same_push(old or done, request) or 0
if first_reply > 0 then
    return first_reply
end

local delay_ms = tonumber(request:sub(PUSHED_AT)) or 0
local new = request:sub(1, PUSHED_AT - 1) .. struct.pack('>I7I7', now, now + delay_ms * 1000)
local old_state = old and old:sub(STATE_AT, STATE_AT)
local is_live = old and old_state ~= 'x'
if not old then
    changes.start(id, new, 0, order)
elseif not is_live then
    changes.restart(id, old, new, order)
else
    new = old:sub(1, SIZE_AT - 1) .. new:sub(SIZE_AT, PRIORITY_AT) .. REPLACED_MARK .. new:sub(PUSH_TOKEN_AT + 1)
    local flags, old_order, more = extras_of(old)
    if old_state == 'l' then -- Its worker has the old payload. The new one takes a place in line now.
        if order ~= more:sub(1, ORDER_SIZE) then
            more = order == '' and '' or order .. struct.pack('>I7', changes.next_stamp())
        end
        changes.rewrite(id, new .. pack_extras(bit.band(flags, WATCHED) + RUNS_AGAIN, old_order, more))
    elseif order ~= old_order then
        changes.restart(id, old, new, order)
    elseif old_state == 'w' then
        changes.rewrite(id, new .. old:sub(TAIL_AT))
    else -- A job that stays ready keeps its place, or frequent replacing would keep it from running.
        local due = struct.unpack('>I7', new, STAMP_AT)
        local was_ready = old_state == 'r' or struct.unpack('>I7', old, STAMP_AT) <= now
        local stamp = due > now and due or not was_ready and changes.next_stamp() or nil
        changes.move(id, new:sub(1, STAMP_AT - 1) .. old:sub(STAMP_AT), due > now and 'd' or 'r', 0, stamp)
    end
end

if done then
    call('ZCARD', finished) -- Fails if it is of another type.
    require_command('ZREM', finished, '')
    require_command('HDEL', results, '')
end
changes.set_payload(id, ARGV[2])
changes.commit(nil, true)
if done then
    call('ZREM', finished, id)
    call('HDEL', results, id)
end
return is_live and 2 or 1
