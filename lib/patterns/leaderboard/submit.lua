#!lua
-- KEYS: the board
-- ARGV: 'ZRANK' or 'ZREVRANK', 'SET' or 'ADD' or 'GT' or 'LT', score, member
-- Reply: position from 0, score, total
local key, mode, score, member = KEYS[1], ARGV[2], ARGV[3], ARGV[4]
if mode == 'ADD' then
    if math.abs((tonumber(redis.call('ZSCORE', key, member)) or 0) + score) == math.huge then
        return { err = 'RANGE the score would overflow' }
    end
    redis.call('ZINCRBY', key, score, member)
elseif mode == 'SET' then
    redis.call('ZADD', key, score, member)
else
    redis.call('ZADD', key, mode, score, member)
end
return { redis.call(ARGV[1], key, member), redis.call('ZSCORE', key, member), redis.call('ZCARD', key) }
