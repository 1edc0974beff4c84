-- Takes the place of spend_subject.lua for a fixed window without blocks. It adds total to the counter first, and takes
-- back what is then denied, so the usual check is one command. fixed_window_prepare.lua must come before it.
--#defines report
--#needs key, total, total_text, window, window_start, now_us, clock, call, format
--#needs max_usual_count, window_end_text, cannot_create
--#include patterns/ratelimit/includes/records.lua
if cannot_create and (tonumber(redis.pcall('PTTL', key)) or 0) <= 0 then
    error({ err = 'NOPERM this user may not run SET' })
end
local report
if total == 1 then
    report = call('INCR', key)
else
    report = call('INCRBY', key, total_text)
end

--#if fused
if report <= total or report > max_usual_count then -- Otherwise the count is the report.
--#else
do
--#end
    local used, held, blocked, fits_at, refusals = report - total, report, 0, false, false
    --#inline patterns/ratelimit/includes/fixed_window_expiry.lua
    --#inline patterns/ratelimit/includes/admit.lua
    local count = used < 0 and used or used + spent
    if used == 0 and not clock and not cannot_create then
        window_end_text = window_end_text or format('%d', window_start + window)
        call('SET', key, count == total and total_text or format('%d', count), 'PXAT', window_end_text)
    elseif count < used + total then
        local surplus_text = count == used and total_text or format('%d', used + total - count)
        --#inline patterns/ratelimit/includes/fixed_window_decrement.lua
    end
    if used < 0 then -- The key held a negative number, which has just been restored.
        error({ err = NOT_A_LIMIT })
    elseif used == 0 and clock then
        call('PEXPIRE', key, format('%d', now_us == WINDOW_IN_KEY and window or math.max(window, MIN_CLOCK_TTL)))
    end
    --#inline patterns/ratelimit/includes/fixed_window_report.lua
end
