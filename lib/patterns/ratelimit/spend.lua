#!lua
-- Checks one limit, and spends what fits. includes/records.lua describes the names in capitals. Every cost is from 1
-- to the capacity. A report is a REFUSAL for each run if any charge was refused, and then the STATE. For a fixed
-- window it may instead be the count, or -1 - count for a plain denial.
--
-- KEYS[1]  the subject's state
-- KEYS[2]  with blocks: its block
-- ARGV[1]  the RULE
-- ARGV[2]  the cost; absent means 1
-- Reply    the report, then "SECONDS MICROSECONDS" of the server's time, unless the caller or a bucket's STATE has
--          the time. In an integer, the count is added to the time in ms times SMALL_COUNT.
--
-- The fused variant serves n different subjects. The first m of them have several charges each.
--
-- KEYS[i]          with blocks: subject i's block
-- KEYS[#KEYS-n+i]  its state
-- ARGV[1]          the RULE
-- ARGV[2]          m
-- ARGV[2+i]        subject i's RUNs, for i up to m
-- ARGV[2+m+i]      its total cost, or capacity + 1 if that is less. The last one given holds for all further subjects.
-- Reply            each subject's report, then the time in microseconds
--#include patterns/ratelimit/includes/options.lua
--#set task spend
--#skip any_algorithm
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#include patterns/ratelimit/includes/format.lua
--#if sliding_window or blocks and fused
--#include patterns/ratelimit/includes/require_write.lua
--#end
local call = redis.call
local write, time = call, false -- luacheck: ignore
--#include patterns/ratelimit/includes/rule.lua

--#if fixed_window and not blocks
-- This variant writes before it knows what else it will need.
if clock or near_edge or not redis.acl_check_cmd('SET', KEYS[1], '0') then
    --#inline core/includes/permission.lua
    require_command(clock and 'PEXPIRE' or 'SET', KEYS[1], '0')
    if near_edge then
        require_command('PEXPIRETIME', KEYS[1])
    end
end
--#end

--#if not fused
local key, total, total_text, runs = KEYS[1], 1, '1', false
if ARGV[2] then
    total, total_text = ARGV[2] + 0, ARGV[2] -- luacheck: ignore total_text
end
--#if blocks
local block_key = KEYS[2]
local stored_block = call('GET', block_key)
--#end
--#if token_bucket or sliding_counter or fixed_window and blocks
local stored = call('GET', key)
--#end
--#if fixed_window and not blocks
--#inline patterns/ratelimit/includes/fixed_window_increment.lua
--#else
--#inline patterns/ratelimit/includes/spend_subject.lua
--#end
return time and report .. time[1] .. ' ' .. time[2] or report

--#else
--#include core/includes/batch.lua
--#include patterns/ratelimit/includes/prefetch.lua
--#if blocks
local subjects = #KEYS / 2
--#else
local subjects = #KEYS
--#end
--#if token_bucket or sliding_counter or fixed_window and blocks
local fetched = prefetch(#KEYS)
--#elseif blocks
local fetched = prefetch(subjects)
--#end

return run_batch(subjects, now_us, function(reports, first_subject)
    local keys, args, merged = KEYS, ARGV, ARGV[2] + 0
    local last_change = math.max(#args - 2 - merged, merged + 1) -- Later subjects are like this one.
    local total_text, runs = args[#args], false
    local total = total_text + 0
    for i = first_subject, subjects do
        if i <= last_change then
            total_text, runs = args[2 + merged + i] or args[#args], i <= merged and args[2 + i]
            total = total_text + 0
        end
        --#if blocks
        local block_key, stored_block = keys[i], fetched[i]
        if stored_block == nil then
            stored_block = call('GET', block_key)
        end
        local key = keys[subjects + i]
        --#else
        local key = keys[i]
        --#end
        --#if token_bucket or sliding_counter or fixed_window and blocks
        local stored = fetched[#keys - subjects + i]
        if stored == nil then
            stored = call('GET', key)
        end
        --#end
        --#if fixed_window and not blocks
        --#inline patterns/ratelimit/includes/fixed_window_increment.lua
        --#else
        --#inline patterns/ratelimit/includes/spend_subject.lua
        --#end
        reports[i] = report
    end
end)
--#end
