-- Sets blocked to the ms that are left of a block, or to FOREVER. stored_block is the block's string, or false.
-- records.lua describes it.
--#needs block_key, stored_block, blocked, now, clock, call
--#include patterns/ratelimit/includes/records.lua
if stored_block then
    local ends = tonumber(stored_block) or error({ err = NOT_A_LIMIT })
    blocked = ends < 0 and FOREVER or math.max(0, ends - now)
    local length = not clock and tonumber(string.match(stored_block, TIMED_BLOCK_LENGTH) or '')
    if length and length > 0 and blocked > length + MAX_STEP then -- The clock stepped back: begin it again.
        blocked = length
        --#if not look and not settles
        call('SET', block_key, string.format(TIMED_BLOCK, now + length, length), 'PX', string.format('%d', length))
        --#end
    end
end
