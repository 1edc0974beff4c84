-- Sets report from a fixed window's count. Where spend_fused.lua allows it, this is an integer, which costs less.
--#needs report, count, refusals, window_start, only_numbers
--#include patterns/ratelimit/includes/records.lua
--#if fused
if not refusals then
    report = count
elseif refusals == PLAIN_DENIAL then
    report = -1 - count
else
    report, only_numbers = refusals .. struct.pack(STATE, STATE_TAG, window_start, count, 0, 0), false
end
--#else
report = (refusals or '') .. struct.pack(STATE, STATE_TAG, window_start, count, 0, 0)
--#end
