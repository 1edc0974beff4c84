-- require_write(command, ...) is require_command. A script that serves several checks asks once for each command.
--#defines require_write, known_allowed
--#include core/includes/permission.lua
--#if spend and not fused or lone
local require_write = require_command
--#else
local known_allowed = {}

local function require_write(command, ...)
    if not known_allowed[command] then
        require_command(command, ...)
        known_allowed[command] = true
    end
end
--#end
