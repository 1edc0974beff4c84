--#defines with_scratch
--#include core/includes/permission.lua

-- The arguments from ARGV[first] on are HyperLogLogs, or '' for empty ones. Stores them in the scratch keys
-- from KEYS[1] on, and returns what work() returns. The keys are deleted afterwards, even if work() raises
-- an error.
local function with_scratch(first, work)
    require_command('DEL', KEYS[1])
    for i = first, #ARGV do
        if ARGV[i] ~= '' then
            redis.call('SET', KEYS[i - first + 1], ARGV[i], 'PX', '60000')
        end
    end
    local ok, result = pcall(work)
    redis.call('DEL', unpack(KEYS, 1, #ARGV - first + 1))
    return (ok or type(result) == 'table') and result or { err = result }
end
