--#defines now_us
--#include core/includes/time.lua

-- The caller's time if it gave one (see board.lua), else the server's.
local function now_us()
    return ARGV[2] == '' and server_us() or ARGV[2] * 1000
end
