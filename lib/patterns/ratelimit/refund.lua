#!lua flags=allow-oom
-- Returns some of what a check spent, if it still counts.
--
-- KEYS[1]  the subject's state
-- ARGV[1]  the RULE (see includes/records.lua), then two doubles: the amount and the check's receipt
-- Reply    0
--#include patterns/ratelimit/includes/options.lua
--#set task refund
--#set blocks false
--#set fused false
--#set settles false
--#skip any_algorithm
--#include core/includes/permission.lua
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#include patterns/ratelimit/includes/library.lua
local call, write, key = redis.call, redis.call, KEYS[1]
local time, state -- luacheck: ignore
--#if not adopted_window
--#include patterns/ratelimit/includes/rule.lua
--#end
local amount, receipt = struct.unpack('<dd', ARGV[1], 1 + RULE_SIZE) -- luacheck: ignore receipt
--#if not sliding_window
local stored = call('GET', key)
--#end
--#include patterns/ratelimit/includes/algorithm.lua
return 0
