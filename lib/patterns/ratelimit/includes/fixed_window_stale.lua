-- A fixed window's counter outlives its window by a moment. Sets used to 0 if this one has.
--#needs key, used, near_edge, window_start, call
if near_edge and used > 0 and call('PEXPIRETIME', key) <= window_start then
    used = 0
end
