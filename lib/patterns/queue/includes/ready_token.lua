-- The token of a job that becomes ready again, with a new stamp or with nil: see record.lua.
--#defines token
--#needs now, stamp
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/state.lua
local token = stamp and stamp > now + MAX_LEAD and struct.pack('>I7', now) .. NO_LEASE:sub(STAMP_SIZE + 1) or NO_LEASE
