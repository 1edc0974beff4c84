-- Decides a subject's charges in order, given that used units are in use. There is one charge, of cost total, unless
-- runs lists several that add up to it. If they cannot all be admitted, refusals gets a REFUSAL for each run.
--
-- blocked is for how many ms the subject is blocked. If a denial begins a block, it changes and starts_block is set.
-- fits_at(units), if the algorithm has it, is the time at which so many more units will be free.
--#defines spent
--#needs total, runs, used, capacity, blocked, block_ms, starts_block, fits_at, refusals
--#include patterns/ratelimit/includes/records.lua
--#if settles
local spent = math.max(0, math.min(total, MAX_DEBT - used))
--#else
local spent = total
--#if blocks
if used + total > capacity and total > 0 or blocked ~= 0 then
--#else
if used + total > capacity then
--#end
    spent, refusals = 0, ''
    for run_at = 1, runs and #runs or 1, RUN_SIZE do -- luacheck: ignore run_at
        local cost, count, admitted = total, 1, 0
        --#if fused
        if runs then
            cost, count = struct.unpack(RUN, runs, run_at)
            local room = blocked == 0 and capacity - used - spent or 0
            admitted = room >= cost and math.min(count, (room - room % cost) / cost) or 0
            spent = spent + admitted * cost
        end
        --#end
        local excess = admitted < count and cost > 0 and used + spent + cost - capacity or 0
        local retry_at = excess <= 0 and -1 or fits_at and fits_at(excess) or 0
        --#if blocks
        if excess > 0 and blocked == 0 and block_ms ~= 0 then
            blocked, starts_block = block_ms, true
        end
        --#end
        local is_plain = admitted == 0 and retry_at == 0 and blocked == 0
        refusals = refusals .. (is_plain and PLAIN_DENIAL or
            struct.pack(REFUSAL, REFUSAL_TAG, admitted, retry_at, blocked))
    end
end
--#end
