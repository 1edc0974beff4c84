#!lua flags=no-writes
-- KEYS: the board
-- ARGV: 'ZRANK' or 'ZREVRANK', member
-- Reply: position from 0 or -1, score, total
local key, member = KEYS[1], ARGV[2]
return { redis.call(ARGV[1], key, member) or -1, redis.call('ZSCORE', key, member) or 0, redis.call('ZCARD', key) }
