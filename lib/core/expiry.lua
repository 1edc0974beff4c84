-- when is a Unix time in ms, or a duration after a '-', or '0' for never.
local function expire(key, when)
    if string.byte(when) == 45 then
        redis.call('PEXPIRE', key, string.sub(when, 2))
    elseif when ~= '0' then
        redis.call('PEXPIREAT', key, when)
    end
end
