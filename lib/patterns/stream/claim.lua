#!lua flags=allow-oom
-- Delivers pending entries again, to one consumer.
--
-- XAUTOCLAIM does not report delivery counts. It also removes a trimmed entry from the pending list as it
-- reports it, so a lost reply would hide the loss. Here a trimmed entry stays pending.
--
-- KEYS[1]     the stream
-- ARGV[1]     the group
-- ARGV[2]     the consumer
-- ARGV[3]     the least idle time in ms, or -1 for the consumer's own entries
-- ARGV[4]     the id to start after
-- ARGV[5]     the most entries
-- ARGV[6...]  ids to skip
-- Reply       rows of an id, its fields or nil, and its deliveries; the last id examined; and 1
--             if there may be more
local MAX_EXAMINED = 1000
local key, group, consumer, idle_ms = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])
local cursor, most = ARGV[4], math.min(tonumber(ARGV[5]), MAX_EXAMINED)
local excluded, rows = {}, {}
for i = 6, #ARGV do
    excluded[ARGV[i]] = true
end

local function take(id, deliveries)
    local entry = redis.call('XRANGE', key, id, id)[1]
    if entry then
        redis.call('XCLAIM', key, group, consumer, '0', id, 'RETRYCOUNT', deliveries + 1, 'JUSTID')
    end
    rows[#rows + 1] = { id, entry and entry[2] or false, deliveries + (entry and 1 or 0) }
end

-- An entry that was delivered before the clock stepped back shows no idle time until the clock has caught
-- up. Starting that time again does no harm to one that really was delivered just now.
local function restart_idle_time(id, holder)
    if redis.call('XRANGE', key, id, id)[1] then
        redis.call('XCLAIM', key, group, holder, '0', id, 'JUSTID')
    end
end

local owner = idle_ms < 0 and { consumer } or {}
local page = math.max(most, 20)
for _ = 1, MAX_EXAMINED, page do
    local pending = redis.call('XPENDING', key, group, '(' .. cursor, '+', page, unpack(owner))
    for _, row in ipairs(pending) do
        cursor = row[1]
        if row[3] >= idle_ms and not excluded[cursor] then
            take(cursor, row[4])
            if #rows == most then
                return { rows, cursor, 1 }
            end
        elseif row[3] <= 0 and not excluded[cursor] then
            restart_idle_time(cursor, row[2])
        end
    end
    if #pending < page then
        return { rows, cursor, 0 }
    end
end
return { rows, cursor, 1 }
