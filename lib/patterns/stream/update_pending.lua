#!lua flags=allow-oom
-- KEYS: the stream
-- ARGV: group; consumer; then for each entry its id, its idle time or -1 for ever, and its
--       deliveries or -1 to keep them
-- Reply: how many of them the consumer still has
--#repeatable
local key, group, consumer = KEYS[1], ARGV[1], ARGV[2]
local held = 0
for i = 3, #ARGV, 3 do
    local id, for_ever = ARGV[i], ARGV[i + 1] == '-1'
    local row = redis.call('XPENDING', key, group, id, id, 1, consumer)[1]
    -- XCLAIM would drop a trimmed entry from the pending ones, and nobody would hear of it.
    if row and redis.call('XRANGE', key, id, id)[1] then
        redis.call('XCLAIM', key, group, consumer, 0, id,
            for_ever and 'TIME' or 'IDLE', for_ever and 1 or ARGV[i + 1],
            'RETRYCOUNT', ARGV[i + 2] == '-1' and row[4] or ARGV[i + 2], 'JUSTID')
    end
    held = held + (row and 1 or 0)
end
return held
