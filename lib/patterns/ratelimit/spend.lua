#!lua
-- Checks one charge to one limit, and spends it if it fits. Fixed windows have a script of their own.
-- includes/records.lua describes the names in capitals.
--
-- KEYS[1]  the subject's state
-- KEYS[2]  with blocks: its block
-- ARGV[1]  the RULE, or as much of it as includes/rule.lua unpacks
-- ARGV[2]  the cost, from 1 to the capacity; absent means 1
-- Reply    a REPORT. The server's time follows as "SECONDS MICROSECONDS", unless the caller gave the time or a bucket's
--          STATE has it.
--#include patterns/ratelimit/includes/options.lua
--#set task spend
--#set fused false
--#set settles false
--#skip fixed_window or any_algorithm
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#include patterns/ratelimit/includes/library.lua
--#if sliding_window
--#include patterns/ratelimit/includes/require_write.lua
--#end
local call, key, total, time, runs = redis.call, KEYS[1], ARGV[2], false, false
local write = call
total = total and total + 0 or 1
--#include patterns/ratelimit/includes/rule.lua
--#if blocks
local block_key = KEYS[2]
local stored_block = call('GET', block_key)
--#end
--#if not sliding_window
local stored = call('GET', key)
--#end
--#include patterns/ratelimit/includes/spend_subject.lua
return time and report .. time[1] .. ' ' .. time[2] or report
