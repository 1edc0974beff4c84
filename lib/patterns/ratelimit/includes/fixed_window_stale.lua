-- A fixed window's counter outlives its window by a moment. Sets used to 0 if this one has. The ACL must allow PTTL or
-- PEXPIRETIME. Only the second is exact, since the clock may run on during a script.
--#needs key, used, near_edge, window_start, call
if near_edge and used > 0 then
    local expiry = tonumber(redis.pcall('PEXPIRETIME', key)) or window_start + call('PTTL', key)
    used = expiry > window_start and used or 0
end
