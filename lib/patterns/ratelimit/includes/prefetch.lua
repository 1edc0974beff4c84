--#defines prefetch

-- Reads KEYS[1] to KEYS[count] with one command. Returns for each its string, false if it is absent, or nil if the
-- caller must GET it.
local function prefetch(count)
    if count < 4 or not redis.acl_check_cmd('MGET', KEYS[1]) then
        return {}
    end
    local values, missing = redis.call('MGET', unpack(KEYS, 1, count)), {}
    for i = 1, count do
        if not values[i] then
            missing[#missing + 1] = KEYS[i]
        end
    end
    -- MGET shows a key of another type as absent, where GET raises an error.
    if missing[1] and not (redis.acl_check_cmd('EXISTS', KEYS[1]) and redis.call('EXISTS', unpack(missing)) == 0) then
        for i = 1, count do
            values[i] = values[i] or nil
        end
    end
    return values
end
