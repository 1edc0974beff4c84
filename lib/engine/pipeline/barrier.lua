#!lua flags=allow-oom
-- Makes a write that changes nothing. WAIT covers only what its own connection wrote, and a repeated
-- operation may have found its work done already and written nothing.
--
-- KEYS[1]  any key that the operation used
-- Reply    nil
local key = KEYS[1]
local expiry = redis.call('PEXPIRETIME', key)
if expiry == -2 then
    redis.call('SET', key, '')
    redis.call('DEL', key)
elseif expiry == -1 then
    redis.call('PEXPIRE', key, '3600000')
    redis.call('PERSIST', key)
else
    redis.call('PEXPIREAT', key, string.format('%d', expiry))
end
