#!lua flags=allow-oom
--#repeatable
-- Sets the idle times and delivery counts of entries that a consumer still has.
--
-- KEYS[1]       the stream
-- ARGV[1]       the group
-- ARGV[2]       the consumer
-- ARGV[3i]      entry i's id
-- ARGV[3i + 1]  its idle time in ms, or -1 for the longest possible
-- ARGV[3i + 2]  its deliveries, or -1 to leave them
-- Reply         how many of the entries the consumer still has
local call, args, key, group, consumer = redis.call, ARGV, KEYS[1], ARGV[1], ARGV[2]
local held = 0
for i = 3, #args, 3 do
    local id, idle_ms, deliveries = args[i], args[i + 1], args[i + 2]
    if call('XPENDING', key, group, id, id, '1', consumer)[1] then
        held = held + 1
        -- XCLAIM would silently remove a trimmed entry from the pending list.
        if call('XRANGE', key, id, id)[1] then
            local option, value = idle_ms == '-1' and 'TIME' or 'IDLE', idle_ms == '-1' and '1' or idle_ms
            if deliveries == '-1' then
                call('XCLAIM', key, group, consumer, '0', id, option, value, 'JUSTID')
            else
                call('XCLAIM', key, group, consumer, '0', id, option, value, 'RETRYCOUNT', deliveries, 'JUSTID')
            end
        end
    end
end
return held
