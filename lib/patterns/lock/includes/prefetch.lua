--#defines prefetch

-- Reads the first count of keys with one command. Where that gives no value, the caller must GET the
-- key: it may be of another type, or the ACL may forbid GET or MGET. So errors are those of a lone call.
local function prefetch(keys, count)
    local allowed = redis.acl_check_cmd
    return allowed('GET', keys[1]) and allowed('MGET', keys[1]) and redis.call('MGET', unpack(keys, 1, count)) or {}
end
