#!lua flags=no-writes
-- Measures a stream and its groups.
--
-- KEYS[1]  the stream
-- Reply    its length, and a row for each group: name, consumers, pending, lag, 1 if the lag is exact,
--          the age in ms of the oldest undelivered entry, and the last id delivered
--#include core/includes/time.lua
--#include patterns/stream/includes/xinfo.lua
local key = KEYS[1]
if redis.call('EXISTS', key) == 0 then
    return { 0, {} }
end
local length, now_ms = redis.call('XLEN', key), math.floor(server_us() / 1000)

local function entries_after(id, count)
    return redis.call('XRANGE', key, '(' .. id, '+', 'COUNT', count)
end

-- Counts the entries after id, or returns nil if there are too many. The server's own lag is missing
-- after a deletion, and too high once a cap has dropped entries that the group had not read.
local function count_after(id)
    local count, bytes, page = 0, 0, 10
    while count <= 1000 and bytes < 1000000 do
        local entries = entries_after(id, page)
        count = count + #entries
        if #entries < page then
            return count
        end
        for _, entry in ipairs(entries) do
            id = entry[1]
            for _, word in ipairs(entry[2]) do
                bytes = bytes + #word
            end
        end
    end
end

local oldest, rows = redis.call('XRANGE', key, '-', '+', 'COUNT', 1)[1], {}
for i, words in ipairs(redis.call('XINFO', 'GROUPS', key)) do
    local group = to_table(words)
    local delivered = group['last-delivered-id']
    local unread = entries_after(delivered, 1)[1]
    local lag = unread and unread[1] == oldest[1] and length or count_after(delivered)
    local age_ms = unread and math.max(now_ms - tonumber(unread[1]:match('%d+')), 0) or 0
    local estimate = math.max(math.min(group.lag or length, length), 0)
    rows[i] = { group.name, group.consumers, group.pending, lag or estimate, lag and 1 or 0, age_ms, delivered }
end
return { length, rows }
