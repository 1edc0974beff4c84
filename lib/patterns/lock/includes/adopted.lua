--#defines fence_of

-- Returns the fence in an adopted lock if it belongs to owner, which ends with a space. Other programs
-- keep anything in the key, and some keep a hash. A lease that was never granted has only the space.
local function fence_of(key, owner_text)
    local stored = redis.pcall('GET', key)
    if type(stored) == 'table' then
        return not stored.err:find('^WRONGTYPE') and error(stored)
    end
    return stored and #owner_text > 1 and stored:sub(1, #owner_text) == owner_text and stored:sub(#owner_text + 1)
end
