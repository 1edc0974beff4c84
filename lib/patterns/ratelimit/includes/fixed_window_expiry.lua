-- A fixed window's counter must expire when the window ends. Its expiry is read in two cases:
--
-- - As a window begins, the last one's counter may still be there. used is then set to 0. For this the ACL must allow
--   PTTL or PEXPIRETIME. Only the second is exact, since the clock may run on during a script.
-- - If the server's clock has stepped back, the counter would outlive many windows. It is then given this window's end.
--   Where many checks share a call, only a denial pays for looking. A lone check looks unless ttl, from the
--   shortcut of spend_fixed_window.lua, has shown that all is well.
--
-- held is the number in the key.
--#needs key, used, held, total, capacity, near_edge, window, window_start, now, ttl, clock, call
--#include patterns/ratelimit/includes/records.lua
--#if look or refund
if near_edge and used > 0 then
--#elseif fused or check_all or settles
if used > 0 and (near_edge or used + total > capacity and not clock) then
--#else
if used > 0 and not clock and (near_edge or ttl <= 0 or now + ttl > window_start + window + MAX_LAG) then
--#end
    local expiry = tonumber(redis.pcall('PEXPIRETIME', key)) or near_edge and window_start + call('PTTL', key)
    if expiry and expiry >= 0 and expiry <= window_start then
        used = 0
    --#if not look and not refund
    elseif expiry and (expiry < 0 or expiry > window_start + window) then
        redis.pcall('SET', key, string.format('%d', held), 'PXAT', string.format('%d', window_start + window))
    --#end
    end
end
