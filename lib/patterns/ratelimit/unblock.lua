#!lua flags=allow-oom
-- Lifts a subject's block.
--
-- KEYS[1]  the subject's block
-- ARGV[1]  the caller's time in ms, or ''
-- Reply    1 if a block was in force, else 0
local ends = tonumber(redis.call('GETDEL', KEYS[1]))
return ends and (ends < 0 or ends > (tonumber(ARGV[1]) or 0)) and 1 or 0
