-- Sets report from a fixed window's count, to an integer where spend_fused.lua allows one. That costs less than a STATE.
--#needs report, count, refusals, window_start
--#include patterns/ratelimit/includes/records.lua
--#if fused
report = not refusals and count or refusals == PLAIN_DENIAL and -1 - count or
    refusals .. struct.pack(STATE, STATE_TAG, window_start, count, 0, 0)
--#else
report = (refusals or '') .. struct.pack(STATE, STATE_TAG, window_start, count, 0, 0)
--#end
