-- The part of changes.commit() that decides whose turn it is for each order key.
--
-- One job of a key is its head, and is ready, delayed or leased like any other. The rest are in waiting,
-- where a reserve never looks: all with score 0, as the key's digest, their place in line and their id.
--
-- freed lists the keys whose head has left. joining lists { id, record, flags, order, place } for the jobs
-- that enter a line; only one that runs again has its place already. This notes their changes, and writes
-- nothing until save_heads() is called.
--#defines save_heads
--#needs freed, joining, added, removed, append, admit, rewrite, next_stamp
--#include core/includes/permission.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/extras.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/lost_key.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/state.lua
local save_heads
do
    local is_taken, new_heads, next_ids = {}, {}, {}
    call('HLEN', heads) -- These fail if a key is of another type.
    call('ZCARD', waiting)

    local first_joining = {} -- For each order key, the earliest place of a job that enters its line.
    for _, job in ipairs(joining) do
        job[5] = job[5] or next_stamp()
        first_joining[job[4]] = math.min(first_joining[job[4]] or job[5], job[5])
    end

    for _, order in ipairs(freed) do
        local member = waiting_count > 0 and call('ZRANGEBYLEX', waiting, '[' .. order, '+', 'LIMIT', '0', '1')[1]
        is_taken[order] = member and member:sub(1, ORDER_SIZE) == order
            and struct.unpack('>I7', member, ORDER_SIZE + 1) < (first_joining[order] or math.huge) or false
        if is_taken[order] then
            next_ids[#next_ids + 1] = member:sub(ORDER_SIZE + STAMP_SIZE + 1)
            append(removed, 'w', member)
        end
    end
    for i, record in ipairs(call_all('HMGET', records, next_ids)) do
        local flags, order = extras_of(record or error({ err = LOST_KEY }))
        admit(next_ids[i], record, pack_extras(flags, order, ''))
        new_heads[#new_heads + 1], new_heads[#new_heads + 2] = order, next_ids[i]
    end

    local unknown, head_ids = {}, {}
    for _, job in ipairs(joining) do
        if is_taken[job[4]] == nil then
            is_taken[job[4]], unknown[#unknown + 1] = false, job[4]
        end
    end
    for _, id in ipairs(call_all('HMGET', heads, unknown)) do
        head_ids[#head_ids + 1] = id or nil
    end
    -- The records decide, since a process of release 1.0 removes a job and leaves it in heads.
    for _, record in ipairs(call_all('HMGET', records, head_ids)) do
        if record and record:sub(STATE_AT, STATE_AT) ~= 'x' then
            local _, order = extras_of(record)
            is_taken[order] = true
        end
    end
    for _, job in ipairs(joining) do
        local id, record, flags, order = unpack(job)
        if is_taken[order] or job[5] > first_joining[order] then
            local place = struct.pack('>I7', job[5])
            append(added, 'w', '0', order .. place .. id)
            rewrite(id, 'w' .. NO_LEASE .. '\0\0\0\0' .. record:sub(SIZE_AT, TAIL_AT - 1)
                .. pack_extras(flags, order, place))
        else
            admit(id, record, pack_extras(flags, order, ''))
            is_taken[order], new_heads[#new_heads + 1], new_heads[#new_heads + 2] = true, order, id
        end
    end

    local emptied = {}
    for _, order in ipairs(freed) do
        emptied[#emptied + 1] = not is_taken[order] and order or nil
    end
    if #emptied > 0 then
        require_command('HDEL', heads, '')
    end
    save_heads = function()
        call_all('HSET', heads, new_heads)
        call_all('HDEL', heads, emptied)
        if #emptied > 0 and call('HLEN', heads) == 0 then
            call('HDEL', state, 'guard')
        elseif #new_heads > 0 and not guard then
            call('HSET', state, 'guard', 'heads')
        end
    end
end
