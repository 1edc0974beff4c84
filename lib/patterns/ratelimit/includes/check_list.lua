-- The body of check_all.lua and look.lua. check_all.lua describes the keys, arguments and reply.
--#defines check_lists
--#include core/includes/batch.lua
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#include patterns/ratelimit/includes/format.lua
--#if check_all
--#include patterns/ratelimit/includes/require_write.lua
--#end
local function check_lists()
    local call, time, server_us = redis.call, false, false

    --#if not lone
    local rules, keys_each = {}, 0
    for rule_at = 1, #ARGV[1], RULE_SIZE do
        rules[rule_at] = { struct.unpack(RULE, ARGV[1], rule_at) }
        keys_each = keys_each + 1 + string.byte(ARGV[1], rule_at + HAS_BLOCKS_OFFSET)
    end
    --#end

    -- Writes wait in the list pending until every limit has been checked.
    local pending
    local function write(...)
        pending[#pending + 1] = { ... }
    end

    -- Returns the reports of the list whose keys begin at key_at.
    local function check_list(key_at, costs)
        local reports, all_fit, cost_at = '', true, 1
        local spending = {} -- The writes to make if all fit.
        local blocking = false -- The writes to make otherwise, and by key the length of each block that they begin.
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
                state = struct.pack(STATE, STATE_TAG, 0, 0, 0, 0)
                refusals = blocked ~= 0 and struct.pack(REFUSAL, REFUSAL_TAG, 0, -1, blocked)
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
            for i = 2, #writes do
                if writes[i][1] ~= writes[1][1] then
                    require_write(unpack(writes[i]))
                end
            end
            for i = 1, #writes do
                call(unpack(writes[i]))
            end
        end
        --#end
        return reports
    end

    --#if lone
    local reports = check_list(1, ARGV[2])
    return time and reports .. time[1] .. ' ' .. time[2] or reports
    --#else
    local lists = #KEYS / keys_each
    local results = run_batch(lists, 0, function(results, first)
        for i = first, lists do
            results[i] = check_list((i - 1) * keys_each + 1, ARGV[1 + i] or ARGV[2])
        end
    end)
    results[lists + 1] = server_us or 0
    return results
    --#end
end
