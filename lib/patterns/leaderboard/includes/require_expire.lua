--#defines require_expire
--#include core/includes/expiry.lua
--#include core/includes/permission.lua

-- Raises NOPERM unless the user may run expire(key, when).
local function require_expire(key, when)
    if when ~= '0' then
        require_command(string.byte(when) == MINUS_SIGN and 'PEXPIRE' or 'PEXPIREAT', key, '0')
    end
end
