-- Sets is_owner: whether the lock, which has value or is absent, belongs to the owner in expected.
-- expected is that owner, a space and its fence. The two are usually equal, but not if somebody waits
-- for the lock or the caller does not know its fence.
--#defines is_owner
--#needs value, expected
local is_owner = value == expected
if value and not is_owner then
    local owner = expected:match('^.* ')
    is_owner = value:sub(1, #owner) == owner
end
