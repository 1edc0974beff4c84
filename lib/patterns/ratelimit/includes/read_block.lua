-- Sets blocked to the ms that are left of a block, or to FOREVER. stored_block is the block's string, or false. It
-- holds the time in ms at which the block ends, or FOREVER.
--#needs stored_block, blocked, now
--#include patterns/ratelimit/includes/records.lua
if stored_block then
    local ends = tonumber(stored_block) or error({ err = NOT_A_LIMIT })
    blocked = ends < 0 and FOREVER or math.max(0, ends - now)
end
