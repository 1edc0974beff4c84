#!lua flags=no-writes
--#fold
--#lone
-- Checks lists of limits without spending. Keys, arguments and reply are those of check_all.lua. No RULE may let a
-- denial begin a block.
--#include patterns/ratelimit/includes/options.lua
--#set task look
--#set algorithm any_algorithm
--#set blocks true
--#set fused false
--#set settles false
--#include patterns/ratelimit/includes/check_lists.lua
return reply
