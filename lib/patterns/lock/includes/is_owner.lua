--#defines is_owner

-- Whether a lock belongs to an owner. stored is the lock's value, or false. claimed is the owner, a space
-- and its fence. The two are equal unless somebody waits for the lock or the caller does not know its
-- fence, so callers compare them first.
local function is_owner(stored, claimed)
    local owner = claimed:match('^.* ')
    return stored and stored:sub(1, #owner) == owner
end
