--#defines is_owner

-- Whether a lock, which has value or is absent, belongs to the owner in expected. expected is that owner,
-- a space and its fence. The two are equal unless somebody waits for the lock or the caller does not know
-- its fence, so callers compare them first.
local function is_owner(value, expected)
    local owner = expected:match('^.* ')
    return value and value:sub(1, #owner) == owner
end
