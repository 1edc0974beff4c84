-- Checks one list of limits, and sets reports. Its keys begin at KEYS[key_at].
--#defines reports
--#needs key_at, costs, call, pack, require_write
--#include patterns/ratelimit/includes/records.lua
local reports = ''
do
    local all_fit, cost_at = true, 1
    local spending = {} -- The writes to make if all limits have room.
    local blocking = false -- The writes to make otherwise, and by key the length of each block that they begin.
    local pending -- The one of those two that write() adds to.
    local function write(...)
        pending[#pending + 1] = { ... }
    end

    for rule_at = 1, #ARGV[1], RULE_SIZE do
        --#inline patterns/ratelimit/includes/rule.lua
        local key, block_key, total = KEYS[key_at], has_blocks == 1 and KEYS[key_at + 1]
        total, cost_at = struct.unpack('<d', costs, cost_at)
        key_at, pending = key_at + 1 + has_blocks, spending

        local refusals, fits_at, runs, starts_block, state = false, false, false, false
        local blocked = blocking and blocking[block_key] or 0
        local stored_block = block_key and blocked == 0 and call('GET', block_key)
        --#inline patterns/ratelimit/includes/read_block.lua
        if capacity > 0 then
            --#inline patterns/ratelimit/includes/algorithm.lua
        else
            state = pack(STATE, STATE_TAG, 0, 0, 0, 0)
            refusals = blocked ~= 0 and pack(REFUSAL, REFUSAL_TAG, 0, -1, blocked)
        end
        if starts_block then
            blocking = blocking or {}
            pending, blocking[block_key] = blocking, block_ms
            --#inline patterns/ratelimit/includes/write_block.lua
        end
        reports, all_fit = reports .. (refusals or '') .. state, all_fit and not refusals
    end

    --#if check_all
    local writes = all_fit and spending or blocking
    if writes then
        for i = 2, #writes do -- If the first command is forbidden, nothing has been written.
            if writes[i][1] ~= writes[1][1] then
                require_write(unpack(writes[i]))
            end
        end
        for i = 1, #writes do
            call(unpack(writes[i]))
        end
    end
    --#end
end
