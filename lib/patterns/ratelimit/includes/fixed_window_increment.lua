-- Takes the place of spend_subject.lua for a fixed window without blocks. It adds total to the counter first, and takes
-- back what is then denied, so the usual check is one command. spend.lua has checked that the user may finish.
--#defines report
--#needs key, total, total_text, runs, capacity, window, window_start, near_edge, clock, call, format
--#include patterns/ratelimit/includes/records.lua
local report
do
    local count, refusals
    if total == 1 then
        count = call('INCR', key)
    --#if fused
    elseif runs and total < 256 and not redis.acl_check_cmd('INCRBY', key, '1') then
        for _ = 1, total do -- Charges of cost 1 need only INCR, however many are merged.
            count = call('INCR', key)
        end
    --#end
    else
        count = call('INCRBY', key, total_text)
    end

    if count <= total or count > capacity or near_edge then
        local used, blocked, fits_at = count - total, 0, false
        --#inline patterns/ratelimit/includes/fixed_window_stale.lua
        --#inline patterns/ratelimit/includes/admit.lua
        count = used < 0 and used or used + spent
        if used == 0 and not clock then
            local text = count == total and total_text or format('%d', count)
            call('SET', key, text, 'PXAT', format('%d', window_start + window))
        elseif count < used + total then
            local surplus = count == used and total_text or format('%d', used + total - count)
            if type(redis.pcall('DECRBY', key, surplus)) == 'table' then -- The ACL forbids it.
                call('SET', key, format('%d', count), 'KEEPTTL')
            end
        end
        if used < 0 then
            error({ err = NOT_A_LIMIT })
        elseif used == 0 and clock then
            call('PEXPIRE', key, format('%d', math.max(window, MIN_CLOCK_TTL)))
        end
    end
    --#inline patterns/ratelimit/includes/fixed_window_report.lua
end
