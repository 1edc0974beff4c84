#!lua flags=allow-oom
-- KEYS: the stream
-- ARGV: group; consumer; the least idle time, or -1 for the consumer's own entries; the id to start
--       after; how many to take; then ids to leave alone
-- Reply: rows of id, fields or nil, and deliveries; the last id looked at; 1 if more may follow
--
-- XAUTOCLAIM would not do: it gives no count of deliveries, and it forgets a trimmed entry as it
-- reports it, so that the report is lost with the reply. Here such an entry stays pending.
local key, group, consumer, idle_ms = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])
local cursor, most = ARGV[4], math.min(tonumber(ARGV[5]), 1000)
local spared, rows = {}, {}
for i = 6, #ARGV do
    spared[ARGV[i]] = true
end

local function take(id, deliveries)
    local entry = redis.call('XRANGE', key, id, id)[1]
    if entry then
        redis.call('XCLAIM', key, group, consumer, 0, id, 'RETRYCOUNT', deliveries + 1, 'JUSTID')
    end
    rows[#rows + 1] = { id, entry and entry[2] or false, deliveries + (entry and 1 or 0) }
end

local owner = idle_ms < 0 and { consumer } or {}
local page = math.max(most, 20)
for _ = 1, 1000, page do
    local pending = redis.call('XPENDING', key, group, '(' .. cursor, '+', page, unpack(owner))
    for _, row in ipairs(pending) do
        cursor = row[1]
        if row[3] >= idle_ms and not spared[cursor] then
            take(cursor, row[4])
            if #rows == most then
                return { rows, cursor, 1 }
            end
        end
    end
    if #pending < page then
        return { rows, cursor, 0 }
    end
end
return { rows, cursor, 1 }
