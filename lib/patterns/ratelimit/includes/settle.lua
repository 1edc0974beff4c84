-- The body of settle_up.lua and settle_down.lua. records.lua describes the names in capitals.
--
-- KEYS[1]  the subject's state
-- KEYS[2]  its block, if the limit has blocks
-- ARGV[1]  the RULE, then two doubles: the amount to spend or refund, and the check's receipt
-- Reply    a REPORT, with a REFUSAL only if the subject is blocked. The server's time follows as
--          "SECONDS MICROSECONDS", unless the caller gave the time.
--#defines reply
--#include core/includes/permission.lua
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#include patterns/ratelimit/includes/library.lua
--#if spend and sliding_window
--#include patterns/ratelimit/includes/require_write.lua
--#end
local reply
do
    local call, write, key, block_key = redis.call, redis.call, KEYS[1], KEYS[2] -- luacheck: ignore write
    local time, state, fits_at -- luacheck: ignore
    --#inline patterns/ratelimit/includes/rule.lua
    --#if spend
    local total = struct.unpack('<d', ARGV[1], 1 + RULE_SIZE)
    --#else
    local amount, receipt = struct.unpack('<dd', ARGV[1], 1 + RULE_SIZE) -- luacheck: ignore receipt
    --#end
    local blocked, stored_block = 0, block_key and call('GET', block_key)
    --#inline patterns/ratelimit/includes/read_block.lua
    --#if not sliding_window
    local stored = call('GET', key)
    --#end
    --#inline patterns/ratelimit/includes/algorithm.lua
    reply = (blocked ~= 0 and pack(REFUSAL, REFUSAL_TAG, 0, -1, blocked) or '') .. state ..
        (time and time[1] .. ' ' .. time[2] or '')
end
