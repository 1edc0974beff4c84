#!lua
--#batch
--#lone
-- Sets scores, or keeps the best, on a bare board that expires and has no cap.
--
-- KEYS[1]       the board
-- ARGV[1]       its expiry: see core/includes/expiry.lua
-- ARGV[2]       an option of ZADD: 'GT' or 'LT', or 'CH', which only changes its reply
-- ARGV[2i + 1]  item i's score
-- ARGV[2i + 2]  its member
-- Reply         0 for each item
--#include core/includes/expiry.lua
require_expire(KEYS[1], ARGV[1])
redis.call('ZADD', KEYS[1], unpack(ARGV, 2))
expire(KEYS[1], ARGV[1])
--#if lone
return 0
--#else
local results = {}
for i = 1, #ARGV / 2 - 1 do
    results[i] = 0
end
return results
--#end
