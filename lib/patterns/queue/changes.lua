--#include core/time.lua
--#include core/wake.lua
--#include patterns/queue/calls.lua
-- A script moves jobs with put() and erase(), and ends with commit(), which writes them all in a few
-- commands. Each job may be moved once between commits.
-- luacheck: ignore 211/put 211/erase 211/next_stamp
local format, pack, read = string.format, struct.pack, struct.unpack
local now = server_us()
local last_stamp, woken = unpack(call('HMGET', state, 'stamp', 'woken'))
local stamp_taken, awakens
local sets = { r = ready, d = delayed, l = leased, x = dead }
local added, removed, written, erased = {}, {}, {}, {}

-- Now, but later than any stamp before it.
local function next_stamp()
    stamp_taken = math.max(stamp_taken and stamp_taken + 1 or (tonumber(last_stamp) or 0) + 1, now)
    return stamp_taken
end

local function list_of(lists, kind)
    local list = lists[kind] or {}
    lists[kind] = list
    return list, #list
end

local function take_out(id, record)
    local kind = record:sub(1, 1)
    local list, at = list_of(removed, kind)
    list[at + 1] = kind == 'r' and format('%016d', (read('<d', record, 54))) .. id or id
end

-- Gives a job a new record in place of old, if any. A lease ends at the time given.
local function put(id, old, kind, tokens, priority, attempts, bytes, pushed, stamp, ends_or_reason)
    if old then
        take_out(id, old)
    end
    local list, at = list_of(added, kind)
    if kind == 'r' then
        list[at + 1], list[at + 2] = priority == 0 and '0' or format('%d', -priority), format('%016d', stamp) .. id
    else
        list[at + 1], list[at + 2] = kind == 'l' and ends_or_reason or format('%d', stamp), id
    end
    awakens = awakens or kind == 'r' or kind == 'd'
    at = #written
    written[at + 1] = id
    written[at + 2] = kind .. tokens .. pack('<ddddd', priority, attempts, bytes, pushed, stamp)
        .. (kind == 'x' and ends_or_reason or '')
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
