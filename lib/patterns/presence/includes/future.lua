-- A deadline that was set while the server's clock was fast is too late once the clock is corrected. But it looks
-- like one from a handle with a longer timeout. So a heartbeat that finds the server's clock ahead of the caller's
-- gives the deadline two decimals, E, which say that its timeout is below 2^E ms. If such a deadline is further
-- off than that, it is "from the future", and its member is offline. presence.c has the same rule.
--#defines future_limit, latest_deadline
--#needs now

-- If score is from the future, returns the latest that it could rightly be. Otherwise, or for nil, returns false.
local function future_limit(score)
    local exponent = math.floor((score or 0) % 1 * 100 + 0.5)
    return exponent > 0 and score - now > 2 ^ exponent and now + 2 ^ exponent
end

-- Returns nil for an empty room, and to a user who may not ask.
local function latest_deadline(key)
    return redis.pcall('ZRANGE', key, '-1', '-1', 'WITHSCORES')[2]
end
