--#defines add_guarded
--#include core/includes/expiry.lua
--#include patterns/counter/includes/guard.lua

-- Adds to a counter that has bounds or must exist, and so is read first. Returns the exact new value (see
-- increment.lua) or a refusal (see guard.lua).
local function add_guarded(key, delta, furthest, when)
    local stored = redis.call('GET', key)
    local refused = refusal(stored, delta, furthest)
    if refused then
        return refused
    elseif not stored then
        require_expire(key, when)
    end
--#inline patterns/counter/includes/increment.lua
    if not stored then
        expire(key, when)
    end
    return reply
end
