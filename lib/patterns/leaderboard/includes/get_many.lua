--#defines get_many

-- Returns the values under names[first] to names[last] in key. It makes one call of the command `many`,
-- such as HMGET, if that is cheaper, the ACL allows it and unpack can pass that many. Otherwise it calls
-- the command `one` for each.
local function get_many(many, one, key, names, first, last)
    if last - first >= 2 and last - first < 4000 and redis.acl_check_cmd(many, key, '') then
        return redis.call(many, key, unpack(names, first, last))
    end
    local values = {}
    for i = first, last do
        values[i - first + 1] = redis.call(one, key, names[i])
    end
    return values
end
