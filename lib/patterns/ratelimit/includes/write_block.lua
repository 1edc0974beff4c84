-- Stores a block that lasts for block_ms, or FOREVER.
--#needs block_key, block_ms, now, clock, write, format
--#include patterns/ratelimit/includes/records.lua
if block_ms == FOREVER then
    write('SET', block_key, '-1')
elseif clock then
    write('SET', block_key, format('%d', now + block_ms), 'PX', format('%d', math.max(block_ms, MIN_CLOCK_TTL)))
else
    write('SET', block_key, string.format(TIMED_BLOCK, now + block_ms, block_ms), 'PX', format('%d', block_ms))
end
