#!lua
--#batch
--#lone
-- Adds to scores on a bare board that has no cap. ZINCRBY would not refuse a sum that overflows or rounds.
--
-- KEYS[1]           the board
-- ARGV[1]           if expires: its expiry, see core/includes/expiry.lua. Then S is 1, else 0
-- ARGV[S + 2i - 1]  what item i adds, of at most 2^40 in magnitude
-- ARGV[S + 2i]      its member
-- Reply             0 for each item
--#option expires
--#include patterns/leaderboard/includes/format_double.lua
--#include patterns/leaderboard/includes/sum.lua
local call, board = redis.call, KEYS[1]
--#if expires
--#include core/includes/expiry.lua
local SHARED = 1
require_expire(board, ARGV[1])
--#else
local SHARED = 0
--#end

--#if lone
local delta, member, reply = ARGV[SHARED + 1], ARGV[SHARED + 2], 0
--#inline patterns/leaderboard/includes/checked_add.lua
--#else
--#include core/includes/batch.lua
local count, applied = (#ARGV - SHARED) / 2, false

-- If every score is below 2^52 in magnitude, the items of one call cannot take one to 2^53, where sums
-- begin to round. Then the server can add by itself. A lone call needs ZSCORE, so these do too.
local unchecked = count > 2
    and redis.acl_check_cmd('ZSCORE', board, '')
    and redis.acl_check_cmd('ZCOUNT', board, '0', '0')
    and call('ZCOUNT', board, '4503599627370496', '+inf') == 0
    and call('ZCOUNT', board, '-inf', '-4503599627370496') == 0

local reply = run_batch(count, nil, function(results, first)
    local args = ARGV
    for i = first, count do
        local delta, member = args[SHARED + 2 * i - 1], args[SHARED + 2 * i]
        if unchecked then
            call('ZADD', board, 'INCR', delta, member)
        else
--#inline patterns/leaderboard/includes/checked_add.lua
        end
        results[i], applied = 0, true
    end
end)
if not applied then
    return reply
end
--#end

--#if expires
expire(board, ARGV[1])
--#end
return reply
