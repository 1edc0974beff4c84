#!lua
-- Checks charges to one limit for n different subjects, and spends those that fit. The first m subjects have several
-- charges each. Every cost is from 1 to the capacity. includes/records.lua describes the names in capitals.
--
-- KEYS[i]          with blocks: subject i's block
-- KEYS[#KEYS-n+i]  its state
-- ARGV[1]          the RULE, or as much of it as includes/rule.lua unpacks
-- ARGV[2]          m. If this and all further arguments are absent, each subject has one charge of cost 1.
-- ARGV[2+i]        subject i's RUNs, for i up to m
-- ARGV[2+m+i]      its total cost, or capacity + 1 if that is less. The last one given holds for all further subjects.
-- Reply            each subject's REPORT or error, then the server's time in microseconds, or 0 if the caller gave it
--
-- After includes/unmerge.lua there is a REPORT for each charge. In place of a REPORT, a fixed window may give its
-- count, or -1 - count for a PLAIN_DENIAL. A short reply that has only numbers is sent as one string of doubles, which
-- costs the server less than an array.
--#include patterns/ratelimit/includes/options.lua
--#set task spend
--#set fused true
--#set settles false
--#skip any_algorithm
--#include core/includes/batch.lua
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#if sliding_window
--#include patterns/ratelimit/includes/require_write.lua
--#end
--#if fixed_window
local DOUBLES, MAX_DOUBLES = '<dddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddd', 64
--#end

-- Decides the subjects from first_subject on. It uses no local from outside, since an upvalue costs more.
local function spend_from(reports, first_subject)
    local call, keys, args = redis.call, KEYS, ARGV
    --#if blocks
    local subjects = #keys / 2
    --#else
    local subjects = #keys
    --#end
    local server_us = reports[subjects + 1] > 0 and reports[subjects + 1] -- Known if this goes on after a failure.
    --#inline patterns/ratelimit/includes/library.lua
    --#inline patterns/ratelimit/includes/rule.lua
    reports[subjects + 1] = server_us or 0
    --#if fixed_window and not blocks
    --#inline patterns/ratelimit/includes/fixed_window_prepare.lua
    --#else
    local write = call
    --#if blocks or not sliding_window
    --#inline patterns/ratelimit/includes/prefetch.lua
    --#end
    --#end

    --#if fixed_window
    local only_numbers = first_subject == 1
    --#end
    local total, total_text, runs = 1, '1', false -- luacheck: ignore total_text
    local merged = args[2] and args[2] + 0
    -- Subjects after this one have the same charge as it has.
    local last_described = merged and math.max(#args - 2 - merged, merged + 1, first_subject) or 0
    for i = first_subject, subjects do
        if i <= last_described then
            total_text, runs = args[2 + merged + i] or args[#args], i <= merged and args[2 + i]
            total = total_text + 0
        end
        --#if blocks
        local block_key, stored_block = keys[i]
        do
            local key, stored = block_key, fetched[i]
            --#inline patterns/ratelimit/includes/read_fetched.lua
            stored_block = stored
        end
        local key = keys[subjects + i]
        --#else
        local key = keys[i]
        --#end
        --#if fixed_window and not blocks
        --#inline patterns/ratelimit/includes/fixed_window_increment.lua
        --#else
        --#if not sliding_window
        --#if blocks
        local stored = fetched[subjects + i]
        --#else
        local stored = fetched[i]
        --#end
        --#inline patterns/ratelimit/includes/read_fetched.lua
        --#end
        --#inline patterns/ratelimit/includes/spend_subject.lua
        --#end
        reports[i] = report
    end
    --#if fixed_window
    if only_numbers and subjects < MAX_DOUBLES then
        reports[1], reports[2] = pack(string.sub(DOUBLES, 1, subjects + 2), unpack(reports)), nil
    end
    --#end
end

--#include patterns/ratelimit/includes/unmerge.lua
--#if blocks
local reports = run_batch(#KEYS / 2, 0, spend_from)
--#else
local reports = run_batch(#KEYS, 0, spend_from)
--#end
return reports[2] and reports or reports[1] -- The array, or the string that has taken its place.
