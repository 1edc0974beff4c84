--#defines unlist
-- Takes entries out of a user's index, which then expires with the last session that it lists.
local function unlist(index, entries)
    local size = redis.call('ZCARD', index)
    -- While its slot migrates, a key that was emptied cannot be touched again.
    if #entries > 0 and size > 0 and redis.call('ZREM', index, unpack(entries)) < size then
        redis.call('PEXPIREAT', index, string.format('%d', redis.call('ZRANGE', index, -1, -1, 'WITHSCORES')[2]))
    end
end
