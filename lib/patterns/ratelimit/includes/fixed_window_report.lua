-- Sets report from a fixed window's count, to an integer where spend.lua allows one. That costs less than a STATE.
--#needs report, count, refusals, window_start, now, clock, time
--#include patterns/ratelimit/includes/records.lua
--#if fused
if not refusals or refusals == PLAIN_DENIAL then
    report = refusals and -1 - count or count
--#else
if (not refusals or refusals == PLAIN_DENIAL) and count < SMALL_COUNT and not clock then
    report, time = refusals and -1 - (now * SMALL_COUNT + count) or now * SMALL_COUNT + count, false
--#end
else
    report = (refusals or '') .. struct.pack(STATE, STATE_TAG, window_start, count, 0, 0)
end
