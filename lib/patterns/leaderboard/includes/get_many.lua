--#defines get_many

-- Returns the values under names[first] to names[last] in key. It uses the command `many`, such as HMGET,
-- whenever the ACL allows that, so that it needs no more rights than the native form of the same read.
-- Otherwise it calls the command `one` for each.
local function get_many(many, one, key, names, first, last)
    local together = last >= first and redis.acl_check_cmd(many, key, '')
    if together and last - first < 4000 then -- unpack fails near 8,000 values.
        return redis.call(many, key, unpack(names, first, last))
    end
    local values = {}
    for i = first, last do
        if together then
            values[i - first + 1] = redis.call(many, key, names[i])[1]
        else
            values[i - first + 1] = redis.call(one, key, names[i])
        end
    end
    return values
end
