-- Unpacks a RULE from ARGV[1], at rule_at if there are several, and finds the time. A variant unpacks only the numbers
-- that it uses.
--
-- now_us and now are the time in microseconds and in ms: the caller's if clock is true, else the server's. time is set
-- to the reply to TIME.
--#defines capacity, window, limit, block_ms, has_blocks, algorithm, clock, now_us, now, window_start, near_edge
--#defines window_us
--#needs call, unpack_record, rule_at, rules, time, server_us
--#include patterns/ratelimit/includes/records.lua
--#if any_algorithm and lone
local now_us, capacity, window, limit, block_ms, has_blocks, algorithm = unpack_record(RULE, ARGV[1], rule_at)
--#elseif any_algorithm
local now_us, capacity, window, limit, block_ms, has_blocks, algorithm = unpack(rules[rule_at])
--#elseif blocks
local now_us, capacity, window, limit, block_ms = unpack_record('<ddddd', ARGV[1]) -- luacheck: ignore
--#elseif token_bucket
local now_us, capacity, window, limit = unpack_record('<dddd', ARGV[1]) -- luacheck: ignore capacity
--#else
local now_us, capacity, window = unpack_record('<ddd', ARGV[1]) -- luacheck: ignore capacity now_us
--#end

--#if blocks or not adopted_window
local clock = true -- luacheck: ignore
if now_us < 0 then
    --#if any_algorithm or fused
    if not server_us then
        --#if lone
        time = call('TIME')
        --#else
        local time = call('TIME')
        --#end
        server_us = time[1] * 1000000 + time[2]
    end
    clock, now_us = false, server_us
    --#else
    time = call('TIME')
    clock, now_us = false, time[1] * 1000000 + time[2]
    --#end
end
--#end
--#if not token_bucket and not adopted_window or blocks
local now = (now_us - now_us % 1000) / 1000
--#end
--#if fixed_window or any_algorithm
local window_start = now - now % window
local near_edge = now - window_start < 20 and not clock -- The previous window's counter may not have expired yet.
--#end
--#if token_bucket or any_algorithm
local window_us = window * 1000
--#end
