-- Setting a key's expiry from an argument that pat__arg_expiry() wrote: a Unix time in ms, or '-' and
-- a duration in ms, or '0' for never.
--#defines MINUS_SIGN, expire, expire_new
local MINUS_SIGN = 45

local function expire(key, when)
    if string.byte(when) == MINUS_SIGN then
        redis.call('PEXPIRE', key, string.sub(when, 2))
    elseif when ~= '0' then
        redis.call('PEXPIREAT', key, when)
    end
end

-- The same, unless the key has an expiry already, which the application may have chosen.
local function expire_new(key, when)
    if when ~= '0' and redis.call('PTTL', key) == -1 then
        expire(key, when)
    end
end
