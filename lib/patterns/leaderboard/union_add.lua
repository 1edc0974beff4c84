#!lua
--#repeatable
--#temporary
-- Adds scores to a union's staging board, as one step.
--
-- KEYS, ARGV        begin as in includes/staging.lua
-- ARGV[A + 4]       '1' if the source ends with this step
-- ARGV[A + 5]       '1' if an earlier step had members of this source
-- ARGV[A + 3i + 3]  member i
-- ARGV[A + 3i + 4]  its weighted score
-- ARGV[A + 3i + 5]  the time of its stamp in the source, or 0
-- Reply             the staging board's size, or -1 if part of it was lost
--#include core/includes/permission.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/size.lua
--#include patterns/leaderboard/includes/staging.lua
if steps == expected_steps + 1 then
    return size -- This step has run before.
elseif not intact then
    return -1
end
require_command('INCR', step_key)
require_command('PEXPIRE', board, '0')
require_command('UNLINK', board)
local seen = KEYS[BOARD_KEYS + 2]
if ARGV[BOARD_ARGS + 5] == '1' and call('PEXPIRE', seen, staging_ttl) == 0 then
    return -1 -- A member that the scan repeats would count twice.
end

--#include patterns/leaderboard/includes/require_once.lua
--#include patterns/leaderboard/includes/score.lua
--#include patterns/leaderboard/includes/stale_index.lua
--#include patterns/leaderboard/includes/sum.lua
--#if stamped
--#include patterns/leaderboard/includes/stamp.lua
--#end
local mode = 'add'

local function add(at)
    local member, score = ARGV[at], ARGV[at + 1]
--#inline patterns/leaderboard/includes/new_score.lua
    if new then
--#if stamped
        local time = math.max(tonumber(ARGV[at + 2]), old and stamp_time(element) or 0)
--#end
--#inline patterns/leaderboard/includes/store.lua
    end
end

local ok, failure = pcall(function()
    for i = BOARD_ARGS + 6, #ARGV, 3 do
        if call('SADD', seen, ARGV[i]) == 1 then
            add(i)
        end
    end
end)
if not ok then
    call('UNLINK', unpack(KEYS))
    return type(failure) == 'table' and failure or { err = failure }
end
call('INCR', step_key)
for _, key in ipairs(KEYS) do
    call('PEXPIRE', key, staging_ttl)
end
if ARGV[BOARD_ARGS + 4] == '1' then
    call('UNLINK', seen)
end
return size
