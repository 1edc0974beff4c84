-- Statements that time out member and a few others, if their deadlines are from the future. They set mending if
-- more of those are left, and otherwise bring the room's expiry and ttl back in line with its latest deadline.
--#needs room, member, ttl, mending, now, int, MAX_REMOVED, TTL_SLACK_MS
do
--#inline patterns/presence/includes/future.lua
    if future_limit(latest_deadline(room)) then
        local rows = redis.call('ZRANGE', room, int(-MAX_REMOVED), '-1', 'WITHSCORES')
        rows[#rows + 1] = member
        rows[#rows + 1] = redis.call('ZSCORE', room, member)
        for i = 1, #rows, 2 do
            if future_limit(rows[i + 1]) then
                redis.call('ZADD', room, '0', rows[i])
            end
        end
        local latest = latest_deadline(room)
        mending = future_limit(latest)
        if not mending then
            ttl = math.min(math.max(latest - now, 0) + 2 * TTL_SLACK_MS, ttl)
            redis.call('PEXPIRE', room, int(ttl))
        end
    end
end
