#!lua flags=allow-oom
-- Refunds, and reports what that leaves. includes/settle.lua describes the keys, arguments and reply.
--#include patterns/ratelimit/includes/options.lua
--#set task refund
--#set blocks true
--#set fused false
--#set settles true
--#skip any_algorithm
--#include patterns/ratelimit/includes/settle.lua
return reply
