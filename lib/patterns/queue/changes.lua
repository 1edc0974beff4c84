--#include core/includes/time.lua
--#include core/includes/wake.lua
--#include patterns/queue/calls.lua
-- A script notes its changes in the lists below, by move() and erase() or, where each call would count,
-- by hand. commit() writes them in a few commands. Each job may change once between commits.
-- luacheck: ignore 211/move 211/erase 211/next_stamp 211/read
local format, sub, byte, pack, read = string.format, string.sub, string.byte, struct.pack, struct.unpack
local now = server_us()
local last_stamp, woken = unpack(call('HMGET', state, 'stamp', 'woken'))
local stamp_taken, awakens
local sets = { r = ready, d = delayed, l = leased, x = dead }
local added, removed, written, erased = {}, {}, {}, {}

-- Now, but later than any stamp before it.
local function next_stamp()
    stamp_taken = stamp_taken and stamp_taken + 1 or math.max((tonumber(last_stamp) or 0) + 1, now)
    return stamp_taken
end

local function list_of(lists, kind)
    local list = lists[kind] or {}
    lists[kind] = list
    return list, #list
end

-- Lists a job in the set of its state, which is not leased. stamp is a number, and as in a record.
local function put_in(id, kind, priority, stamp, stamp_bytes)
    local list, at = list_of(added, kind)
    if kind == 'r' then
        list[at + 1], list[at + 2] = priority == 0 and '0' or format('%d', -priority), stamp_bytes .. id
    else
        list[at + 1], list[at + 2] = format('%d', stamp), id
    end
    awakens = awakens or kind ~= 'x'
end

local function take_out(id, record)
    local kind = sub(record, 1, 1)
    local list, at = list_of(removed, kind)
    list[at + 1] = kind == 'r' and sub(record, 38, 44) .. id or id
end

-- Without a stamp the job keeps its own.
local function move(id, record, kind, attempts, stamp, reason)
    local stamp_bytes, at = stamp and pack('>I7', stamp) or sub(record, 38, 44), #written
    take_out(id, record)
    put_in(id, kind, byte(record, 22), stamp, stamp_bytes)
    written[at + 1] = id
    written[at + 2] = kind .. '------------' .. pack('>I4', attempts) .. sub(record, 18, 37) .. stamp_bytes
        .. (reason or '')
end

local function erase(id, record)
    take_out(id, record)
    erased[#erased + 1] = id
end

local function commit()
    for kind, list in pairs(removed) do
        call_all('ZREM', sets[kind], list)
    end
    for kind, list in pairs(added) do
        call_all('ZADD', sets[kind], list)
    end
    call_all('HSET', records, written)
    call_all('HDEL', records, erased)
    call_all('HDEL', payloads, erased)
    if stamp_taken then
        last_stamp, stamp_taken = format('%d', stamp_taken), nil
        call('HSET', state, 'stamp', last_stamp)
    end
    -- The mark says that nobody waits, so losing it costs a message too many rather than one too few.
    if awakens and not woken and wake(channel) then
        woken = true
        call('HSET', state, 'woken', '1')
    end
    added, removed, written, erased = {}, {}, {}, {}
end
