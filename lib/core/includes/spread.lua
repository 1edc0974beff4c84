--#defines spread

-- Calls command on key with ARGV[first] to ARGV[last], and returns the sum of the replies. It passes
-- 1,000 at a time, because unpack fails near 8,000 values.
local function spread(command, key, first, last)
    local sum = 0
    for from = first, last, 1000 do
        sum = sum + redis.call(command, key, unpack(ARGV, from, math.min(from + 999, last)))
    end
    return sum
end
