#!lua flags=allow-oom
--#repeatable
-- Removes a group. XGROUP DESTROY alone would fail for a missing stream.
--
-- KEYS[1]  the stream
-- ARGV[1]  the group
-- Reply    1 if there was such a group, else 0
if redis.call('EXISTS', KEYS[1]) == 0 then
    return 0
end
return redis.call('XGROUP', 'DESTROY', KEYS[1], ARGV[1])
