#!lua flags=no-writes
--#batch
-- Tells where members stand on a bare sorted set with ordinal ranks.
--
-- KEYS[1]      the board
-- ARGV[1]      'ZRANK' or 'ZREVRANK'
-- ARGV[1 + i]  item i's member
-- Reply        each item's score or nil; the board's size; each item's position from 0
local call, args, board, count = redis.call, ARGV, KEYS[1], #ARGV - 1
local command, reply = args[1], call('ZMSCORE', board, unpack(args, 2))
reply[count + 1] = call('ZCARD', board)
for i = 2, count + 1 do
    reply[count + i] = call(command, board, args[i]) or 0
end
return reply
