--#defines server_us

-- The server's Unix time in microseconds.
local function server_us()
    local time = redis.call('TIME')
    return time[1] * 1000000 + time[2]
end
