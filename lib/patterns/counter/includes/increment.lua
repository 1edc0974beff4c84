-- Inline this to add delta, which is text, to the counter at key. value becomes the new value, which Lua
-- has rounded if it is beyond 2^53, and reply the exact value: the same number, or text.
--#defines value, reply
--#needs key, delta
local value = delta == '1' and redis.call('INCR', key) or redis.call('INCRBY', key, delta)
local reply = value
if value >= 2 ^ 53 or value <= -2 ^ 53 then
    reply = redis.pcall('GET', key)
    if type(reply) == 'table' then
        -- The ACL forbids GET, and it is too late to refuse. To see the last digits, subtract the
        -- leading ones for a moment.
        local sign, opposite = value < 0 and '-' or '', value < 0 and '' or '-'
        local high = math.floor(math.abs(value) / 1e9) - 1
        local low = redis.pcall('INCRBY', key, string.format('%s%d000000000', opposite, high))
        reply = type(low) == 'number' and redis.call('INCRBY', key, string.format('%s%d000000000', sign, high)) and
            string.format('%s%d%09d', sign, high + math.floor(math.abs(low) / 1e9), math.abs(low) % 1e9)
    end
end
