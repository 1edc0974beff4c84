--#defines prefetch

-- Reads the first count of names with one command. Where that gives no value, the caller must GET the
-- key: it may be of another type, or the ACL may forbid GET or MGET. So errors are those of a lone call.
local function prefetch(names, count)
    local allowed = redis.acl_check_cmd
    return allowed('GET', names[1]) and allowed('MGET', names[1]) and redis.call('MGET', unpack(names, 1, count)) or {}
end
