#!lua flags=allow-oom
-- KEYS: the stream
-- ARGV: group
-- Reply: 1 if there was such a group, else 0
--#repeatable
if redis.call('EXISTS', KEYS[1]) == 0 then
    return 0
end
return redis.call('XGROUP', 'DESTROY', KEYS[1], ARGV[1])
