--#defines draft_is_whole
-- A result is built in a draft, which readers do not know of. It may expire, be evicted or fall
-- behind in a failover, so each step checks that it has at least the members it had.
local function draft_is_whole(size)
    return redis.call('SCARD', KEYS[1]) >= size + 0
end
