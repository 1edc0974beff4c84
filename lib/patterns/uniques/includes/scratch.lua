--#defines with_scratch
--#include core/includes/permission.lua

-- Stores the HyperLogLog partial in the key scratch, unless it is '', and returns what work() returns.
-- The key is deleted afterwards, even if work() raises an error.
local function with_scratch(scratch, partial, work)
    require_command('DEL', scratch)
    if partial ~= '' then
        redis.call('SET', scratch, partial, 'PX', '60000')
    end
    local ok, result = pcall(work)
    redis.call('DEL', scratch)
    return (ok or type(result) == 'table') and result or { err = result }
end
