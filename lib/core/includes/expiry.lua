-- Giving a key its expiry. decode_expiry.lua describes the argument `when`.
--#defines expire, require_expire, prepare_expiry

local function expire(key, when)
--#inline core/includes/decode_expiry.lua
    if expire_command then
        redis.call(expire_command, key, expire_time)
    end
end

-- Raises NOPERM unless the user may run expire(key, when). Call it before the first write.
local function require_expire(key, when)
--#inline core/includes/decode_expiry.lua
    if expire_command and not redis.acl_check_cmd(expire_command, key, expire_time) then
        error({ err = 'NOPERM this user may not run ' .. expire_command })
    end
end

-- If key is absent or has no expiry, returns the `when` to give to expire() after the write, or raises NOPERM
-- if the user may not set it. Otherwise returns false. It also takes the `when` of expiry_if_new.lua.
local function prepare_expiry(key, when)
    if when == '0' or redis.call('PTTL', key) >= 0 then
        return false
    end
--#inline core/includes/expiry_if_new.lua
    require_expire(key, when)
    return when
end
