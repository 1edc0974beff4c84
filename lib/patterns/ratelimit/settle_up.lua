#!lua
-- Spends what a check did not, whether it fits or not. includes/settle.lua describes the keys, arguments and reply.
--#include patterns/ratelimit/includes/options.lua
--#set task spend
--#set blocks true
--#set fused false
--#set settles true
--#skip any_algorithm
--#include patterns/ratelimit/includes/settle.lua
return reply
