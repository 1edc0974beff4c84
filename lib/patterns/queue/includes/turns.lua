--#defines check_turns, give_turns
--#needs now
--#include core/includes/permission.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/heads.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/sets.lua
--#include patterns/queue/includes/stamps.lua

-- Checks that give_turns() cannot fail. Call it before the first write.
local function check_turns()
    call('HLEN', heads) -- These fail if a key is of another type.
    call('ZCARD', waiting)
    require_command('ZRANGEBYLEX', waiting, '-', '+')
    require_command('ZREM', waiting, '')
    require_command('ZADD', ready, '0', '')
    require_command('HSET', heads, '', '')
    require_command('HDEL', heads, '')
end

-- Makes the first in line the head of each of a list of digests. It goes behind the jobs that are ready,
-- so that a long line holds up no other key.
local function give_turns(orders)
    local members, next_ids, new_heads, emptied, taken = {}, {}, {}, {}, 0
    local has_waiting = call('ZCARD', waiting) > 0
    for i = 1, #orders do
        local order = orders[i]
        local member = has_waiting and call('ZRANGEBYLEX', waiting, '[' .. order, '+', 'LIMIT', '0', '1')[1]
        if member and member:sub(1, ORDER_SIZE) == order then
            local id = member:sub(ORDER_SIZE + STAMP_SIZE + 1)
            taken = taken + 1
            members[taken], next_ids[taken], new_heads[2 * taken - 1], new_heads[2 * taken] = member, id, order, id
        else
            emptied[#emptied + 1] = order
        end
    end

    local next_records, written, new_ready, new_delayed = call_all('HMGET', records, next_ids), {}, {}, {}
    local stamp, at = first_free_stamp - 1, 0
    for i = 1, taken do
        local id, record = next_ids[i], next_records[i]
        if record then -- If it is missing, the next script finds that the keys disagree.
            local pushed, due_at = struct.unpack('>I7I7', record, PUSHED_AT)
            local extras = record:sub(TAIL_AT, ORDER_AT + ORDER_SIZE - 1) -- Without its place.
            --#inline patterns/queue/includes/due_time.lua
            stamp, at = stamp + 1, at + 2
            written[at - 1] = id
            if due_at > now then
                written[at] = 'd' .. record:sub(TOKEN_AT, PUSHED_AT - 1)
                    .. struct.pack('>I7I7', math.min(pushed, now), due_at) .. extras .. '\0'
                new_delayed[#new_delayed + 1], new_delayed[#new_delayed + 2] = string.format('%d', due_at), id
            else
                --#inline patterns/queue/includes/ready_token.lua
                local stamp_bytes, last = struct.pack('>I7', stamp), #new_ready
                written[at] = 'r' .. token .. record:sub(ATTEMPTS_AT, STAMP_AT - 1) .. stamp_bytes .. extras .. '\0'
                new_ready[last + 1], new_ready[last + 2] = ready_score(record:byte(PRIORITY_AT)), stamp_bytes .. id
            end
        end
    end

    call_all('ZREM', waiting, members)
    call_all('HSET', records, written)
    add_to_set(ready, ready_count, new_ready)
    add_to_set(delayed, delayed_count, new_delayed)
    add_heads(new_heads, taken > 0 and call('HLEN', heads))
    call_all('HDEL', heads, emptied)
    if taken > 0 then
        save_state(stamp, true)
    elseif call('HLEN', heads) == 0 then
        call('HDEL', state, 'guard')
    end
end
