-- The server's clock has stepped back from a sliding window's newest entry. This replaces the entries that lie ahead by
-- one for now, which holds what was still in use of them. A look only reports the waits that this would give.
--#needs key, newest, last_time, total_before, total_after, first_time, now, window, call, format, require_write
--#needs pack, unpack_record
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#if not look and not refund
do
    local live_after = '(' .. format('%d', math.max(now, last_time - window))
    local first = call('ZRANGEBYSCORE', key, live_after, '+inf', 'LIMIT', '0', '1')[1] or ''
    total_before = select(2, unpack_record(ENTRY, #first == ENTRY_SIZE and first or error({ err = NOT_A_LIMIT })))
    local ahead = call('ZCOUNT', key, '(' .. format('%d', now), '+inf')
    require_write('ZREMRANGEBYRANK', key, '0', '0')
    require_write('PEXPIRE', key, '0')

    newest, first_time = pack(ENTRY, now, total_before, total_after, 0, 0), 0
    call('ZADD', key, format('%d', now), newest)
    call('ZREMRANGEBYRANK', key, format('%d', -ahead), '-1')
    call('PEXPIRE', key, format('%d', window + MAX_TICK))
end
--#end
last_time = now
