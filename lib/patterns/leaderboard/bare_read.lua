#!lua flags=no-writes
--#batch
-- Ordinal ranks on a bare sorted set. It is the commonest read, and Lua's own work is much of its cost.
-- KEYS: the board
-- ARGV: 'ZRANK' or 'ZREVRANK'; then a member for each item
-- Reply: each item's score; the board's size; each item's position
local call, args, board, count = redis.call, ARGV, KEYS[1], #ARGV - 1
local command, reply = args[1], call('ZMSCORE', board, unpack(args, 2))
reply[count + 1] = call('ZCARD', board)
for i = 2, count + 1 do
    reply[count + i] = call(command, board, args[i]) or 0
end
return reply
