#!lua flags=allow-oom
-- KEYS: the stream
-- ARGV: group; consumer
-- Reply: how many entries the consumer has pending. It is removed only if that is 0.
--#repeatable
for _, owner in ipairs(redis.call('XPENDING', KEYS[1], ARGV[1])[4] or {}) do
    if owner[1] == ARGV[2] then
        return tonumber(owner[2])
    end
end
return redis.call('XGROUP', 'DELCONSUMER', KEYS[1], ARGV[1], ARGV[2])
