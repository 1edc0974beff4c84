-- A finished job is kept in results as a record (see record.lua) whose state is 'f'. Its token begins with
-- the time at which it expires, its stamp is when it finished, and its tail is the result.
--#defines unexpired
--#include patterns/queue/includes/record.lua

-- Returns what HMGET gave for a job in results, or false if that has expired.
local function unexpired(entry, time)
    return entry and struct.unpack('>I7', entry, TOKEN_AT) > time and entry
end
