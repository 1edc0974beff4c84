-- The handle's options, which queue.c packs into ARGV[1]. setting() takes one of these offsets.
--#defines LEASE_MS, MAX_ATTEMPTS, MAX_DEAD, BACKOFF_MS, MAX_BACKOFF_MS, KEEP_DONE_MS, RATE_LIMIT, RATE_WINDOW_MS
--#defines setting
local LEASE_MS, MAX_ATTEMPTS, MAX_DEAD, BACKOFF_MS, MAX_BACKOFF_MS = 1, 8, 15, 22, 29
local KEEP_DONE_MS, RATE_LIMIT, RATE_WINDOW_MS = 36, 43, 50 -- 0 if they are not set

local function setting(offset)
    return (struct.unpack('>I7', ARGV[1], offset))
end
