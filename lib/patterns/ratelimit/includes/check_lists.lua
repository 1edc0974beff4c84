-- The body of check_all.lua and look.lua. check_all.lua describes the keys, the arguments and the reply.
--#defines reply
--#include core/includes/batch.lua
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#include patterns/ratelimit/includes/library.lua
--#if check_all
--#include patterns/ratelimit/includes/require_write.lua
--#end
local reply
do
    local call, server_us = redis.call, false
    --#if lone
    local key_at, costs, time = 1, ARGV[2], false
    --#inline patterns/ratelimit/includes/check_list.lua
    reply = time and reports .. time[1] .. ' ' .. time[2] or reports
    --#else
    local rules, keys_each = {}, 0
    for rule_at = 1, #ARGV[1], RULE_SIZE do
        rules[rule_at] = { struct.unpack(RULE, ARGV[1], rule_at) }
        keys_each = keys_each + 1 + string.byte(ARGV[1], rule_at + HAS_BLOCKS_OFFSET)
    end
    local lists = #KEYS / keys_each
    reply = run_batch(lists, 0, function(results, first_list)
        for list = first_list, lists do
            local key_at, costs = (list - 1) * keys_each + 1, ARGV[1 + list] or ARGV[2]
            --#inline patterns/ratelimit/includes/check_list.lua
            results[list] = reports
        end
    end)
    reply[lists + 1] = server_us or 0
    --#end
end
