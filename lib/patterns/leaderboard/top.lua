#!lua flags=no-writes
-- KEYS: the board
-- ARGV: 'ZRANGE' or 'ZREVRANGE', first position, last position
-- Reply: total, members and scores
return { redis.call('ZCARD', KEYS[1]), redis.call(ARGV[1], KEYS[1], ARGV[2], ARGV[3], 'WITHSCORES') }
