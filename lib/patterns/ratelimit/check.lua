#!lua
--#fold
-- Checks and spends. decide.lua gives KEYS, ARGV and the reply.
--#include patterns/ratelimit/decide.lua
return decide(true)
