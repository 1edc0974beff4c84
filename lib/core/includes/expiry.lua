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

-- Returns whether key is absent or has no expiry, and so needs expire(key, when) after the write. If
-- so, it raises NOPERM unless the user may do that.
local function prepare_expiry(key, when)
    if when == '0' or redis.call('PTTL', key) >= 0 then
        return false
    end
    require_expire(key, when)
    return true
end
