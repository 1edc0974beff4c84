-- Statements that do one item of submit.lua. Every check comes before the first write.
--#defines element, old, new, trims, stored, standing
--#needs call, board, size, max_members, require_once, rank_command, counts_down, stamp_time, now_us
--#inline patterns/leaderboard/includes/new_score.lua
local trims = max_members > 0 and (old and size or size + 1) > max_members
if trims then
--#inline patterns/leaderboard/includes/require_trim.lua
--#if with_result and stamped
    require_once('ZSCORE', board, '') -- It has not run yet if the member is new.
--#end
end
--#if with_result
if new or trims then
--#if ordinal
    require_once(rank_command, board, '')
--#else
    require_once('ZCOUNT', board, '0', '0')
--#end
end
--#end

if new then
--#if stamped
    -- The new stamp is now, or just after the latest one with this score. That keeps the order within a
    -- microsecond, and when a clock steps back.
    local latest = call(counts_down and 'ZRANGEBYSCORE' or 'ZREVRANGEBYSCORE', board, new, new, 'LIMIT', '0', '1')[1]
    local time = math.max(now_us(), latest and stamp_time(latest) + 1 or 0)
--#end
--#inline patterns/leaderboard/includes/store.lua
end
if trims then
--#inline patterns/leaderboard/includes/trim.lua
end

--#if with_result
local stored = (not trims or call('ZSCORE', board, element)) and (new or old)
--#inline patterns/leaderboard/includes/standing.lua
--#else
local standing = 0
--#end
