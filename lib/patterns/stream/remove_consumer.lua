#!lua flags=allow-oom
--#repeatable
-- Removes a consumer, unless it has pending entries.
--
-- KEYS[1]  the stream
-- ARGV[1]  the group
-- ARGV[2]  the consumer
-- Reply    how many entries it has pending
for _, owner in ipairs(redis.call('XPENDING', KEYS[1], ARGV[1])[4] or {}) do
    if owner[1] == ARGV[2] then
        return tonumber(owner[2])
    end
end
return redis.call('XGROUP', 'DELCONSUMER', KEYS[1], ARGV[1], ARGV[2])
