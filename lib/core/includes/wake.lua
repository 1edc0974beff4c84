--#defines wake

-- Wakes the operations that wait on the shard channel named like key. Returns false, and raises no
-- error, if the user may not publish there.
local function wake(key)
    return type(redis.pcall('SPUBLISH', key, '')) == 'number'
end
