--#defines allowed, require_once
--#include core/includes/permission.lua
--#if lone
local require_once = require_command
--#else
local allowed = {}

-- require_command(), but each command is checked only once in a call of the script.
local function require_once(command, ...)
    if not allowed[command] then
        require_command(command, ...)
        allowed[command] = true
    end
end
--#end
