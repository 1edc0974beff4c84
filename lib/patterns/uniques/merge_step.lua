#!lua flags=allow-oom
--#repeatable
--#temporary
-- One step of merging many HyperLogLogs. The client holds the partial result between steps, so nothing
-- is left on the server, and a failover between steps loses nothing.
--
-- KEYS[1]    a scratch key
-- KEYS[2..]  the sources, or a scratch key for each
-- ARGV[1]    the partial result so far, or ''
-- ARGV[2..]  if those are scratch keys: what each source holds, or ''
-- Reply      the estimate, and the new partial result
--#include patterns/uniques/includes/scratch.lua
return with_scratch(1, function()
    redis.call('PFMERGE', unpack(KEYS))
    return { redis.call('PFCOUNT', KEYS[1]), redis.call('GET', KEYS[1]) }
end)
