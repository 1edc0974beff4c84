-- Decides the charges to one subject, and sets report: a REFUSAL for each run if any charge was refused, then the
-- STATE. The includer has read stored_block, and stored for the algorithms that need it.
--#defines report
--#include patterns/ratelimit/includes/records.lua
local report
do
    local refusals, fits_at, blocked, state = false, false, 0
    --#if blocks
    local starts_block = false
    --#inline patterns/ratelimit/includes/read_block.lua
    --#end
    --#inline patterns/ratelimit/includes/algorithm.lua
    --#if blocks
    if starts_block then
        --#inline patterns/ratelimit/includes/write_block.lua
    end
    --#end
    --#if fixed_window
    local count = state
    --#inline patterns/ratelimit/includes/fixed_window_report.lua
    --#else
    report = refusals and refusals .. state or state
    --#end
end
