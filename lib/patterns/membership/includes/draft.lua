-- A stored intersection or union is built in a draft: a key that readers do not know.
--#defines draft_is_whole

-- Whether the draft still has the size that the last step reported. It may have expired, been evicted
-- or lost writes in a failover.
local function draft_is_whole(draft, size)
    return redis.call('SCARD', draft) >= size + 0
end
