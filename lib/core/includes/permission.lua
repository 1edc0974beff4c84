--#defines require_command

-- Raises NOPERM unless the user's ACL allows a command, given with enough arguments to be valid. A
-- forbidden command would stop a script half way, so call this before the first write.
local function require_command(...)
    if not redis.acl_check_cmd(...) then
        error({ err = 'NOPERM this user may not run ' .. ... })
    end
end
