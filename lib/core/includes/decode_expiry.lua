-- An expiry is an argument that pat__expiry() computed: a Unix time in ms, '-' and a duration in ms, or
-- '0' for never. Inline this to get the command that sets it, which is false for never, and its argument.
--#defines expire_command, expire_time
--#needs when
local expire_command, expire_time = when ~= '0' and 'PEXPIREAT', when
if string.byte(when) == 45 then -- A minus sign.
    expire_command, expire_time = 'PEXPIRE', string.sub(when, 2)
end
