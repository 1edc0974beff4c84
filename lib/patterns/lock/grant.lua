--#include core/includes/number.lua
--#include patterns/lock/permits.lua
-- Gives owner a lease of ARGV[1] ms. The key lasts as long as its last lease.
local function grant(key, owner)
    local ends = int(now + ARGV[1])
    redis.call('ZADD', key, 'GT', ends, owner)
    if redis.call('PEXPIREAT', key, ends, 'NX') == 0 then
        redis.call('PEXPIREAT', key, ends, 'GT')
    end
end
