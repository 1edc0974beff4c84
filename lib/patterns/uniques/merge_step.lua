#!lua flags=allow-oom
--#repeatable
--#temporary
-- Merges HyperLogLogs into a sketch that the caller carries from step to step, so that nothing is
-- left behind and a failover between steps loses nothing.
-- KEYS: a scratch key, then the sources
-- ARGV: the sketch so far or ''
-- Reply: the estimate and the new sketch
--#include patterns/uniques/includes/scratch.lua
return with_sketch(function(scratch)
    redis.call('PFMERGE', unpack(KEYS))
    return { redis.call('PFCOUNT', scratch), redis.call('GET', scratch) }
end)
