-- Checks a sliding window. sliding_window_entry.lua describes what it stores.
--
-- STATE: what is in use; when one more unit will be free; the newest entry's time; and that time before this call.
--#needs key, total, capacity, window, now, clock, call, write, require_write, format, state, fits_at
--#needs pack, unpack_record
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
do
    local newest, oldest = call('ZRANGE', key, '-1', '-1')[1], false
    local last_time, total_before, total_after, first_time, base = 0, 0, 0, 0, 0 -- luacheck: ignore total_before
    if newest then
        last_time, total_before, total_after, first_time, base =
            unpack_record(ENTRY, #newest == ENTRY_SIZE and newest or error({ err = NOT_A_LIMIT }))
    end
    local entry_time = now
    if last_time > now then
        if clock or last_time <= now + MAX_STEP then
            entry_time = last_time
        else
            --#inline patterns/ratelimit/includes/sliding_window_step.lua
        end
    end
    if not newest or last_time + window <= now then
        first_time, base = now, total_after
    elseif first_time == 0 or first_time + window <= now then
        --#inline patterns/ratelimit/includes/sliding_window_oldest.lua
        first_time, base = unpack_record(ENTRY, #oldest == ENTRY_SIZE and oldest or error({ err = NOT_A_LIMIT }))
    end
    local used, more_at = (total_after - base) % EXACT, first_time + window

    if used + total > capacity then
        fits_at = function(units)
            if units == 1 or units > used then
                return (units == 1 and first_time or entry_time) + window
            end
            --#inline patterns/ratelimit/includes/sliding_window_oldest.lua
            --#inline patterns/ratelimit/includes/sliding_window_search.lua
            return read_entry(find_entry(oldest, units)) + window
        end
        more_at = used > capacity and fits_at(used - capacity + 1) or more_at
    end
    --#if refund
    local spent = 0
    --#else
    --#inline patterns/ratelimit/includes/admit.lua
    --#if settles
    more_at = used + spent > capacity and fits_at(used + spent - capacity + 1) or more_at
    --#end

    if spent > 0 then
        local replaces = newest and entry_time == last_time -- There is one entry for each ms.
        -- Only the first check in each tick trims the set and sets its expiry.
        local tick = window < 8 * MAX_TICK and math.ceil(window / 8) or MAX_TICK
        local tick_start = entry_time - entry_time % tick
        local renews = last_time < tick_start or clock
        local expired = renews and base > 0 and call('ZCOUNT', key, '-inf', format('%d', now - window)) or 0
        -- Whether two checks share a ms is chance, so a user without ZREM must not be refused for it.
        local removes_by_rank = replaces and not redis.acl_check_cmd('ZREM', key, '')
        --#if not look
        require_write('PEXPIRE', key, '0') -- Also between renewals, so that a refusal does not depend on the time.
        if expired > 0 or removes_by_rank then
            require_write('ZREMRANGEBYRANK', key, '0', '0')
        end
        --#end

        -- The new entry is added before any other is removed, so the key is never empty and keeps its expiry.
        local new_total = (total_after + spent) % EXACT
        write('ZADD', key, format('%d', entry_time),
            pack(ENTRY, entry_time, replaces and total_before or total_after, new_total, first_time, base))
        if removes_by_rank then
            local rank = new_total > total_after and '-2' or '-1' -- The two entries sort by their totals.
            write('ZREMRANGEBYRANK', key, rank, rank)
        elseif replaces then
            write('ZREM', key, newest)
        end
        if expired > 0 then
            write('ZREMRANGEBYRANK', key, '0', format('%d', math.min(expired, MAX_TRIMMED) - 1))
        end
        if renews then
            local ttl = tick_start + tick + window - now
            write('PEXPIRE', key, format('%d', clock and ttl < MIN_CLOCK_TTL and MIN_CLOCK_TTL or ttl))
        end
    end
    --#end
    --#if look or refund
    more_at = math.min(more_at, entry_time + window) -- See sliding_window_step.lua.
    --#end
    state = pack(STATE, STATE_TAG, used + spent, more_at, spent > 0 and entry_time or last_time, last_time)
end
