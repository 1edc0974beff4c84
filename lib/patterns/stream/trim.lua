#!lua flags=allow-oom
--#repeatable
-- Removes the oldest entries that no group needs: one bounded step of doing so.
--
-- KEYS[1]  the stream
-- ARGV[1]  an age in ms: younger entries are always kept
-- Reply    how many were removed, and 1 if there may be more to remove
--#include core/includes/number.lua
--#include core/includes/time.lua
--#include patterns/stream/includes/xinfo.lua
local key, keep_ms, step = KEYS[1], tonumber(ARGV[1]), 10000
local groups = redis.call('XLEN', key) > 0 and redis.call('XINFO', 'GROUPS', key) or {}
if #groups == 0 and keep_ms == 0 then
    return { 0, 0 }
end

-- Pads an id so that ids compare as text. Its 64-bit halves do not fit in Lua's numbers.
local function sortable(id)
    local ms, seq = id:match('(%d+)-(%d+)')
    return ('0'):rep(20 - #ms) .. ms .. ('0'):rep(20 - #seq) .. seq
end

local first_kept
local function keep(id)
    if not first_kept or sortable(id) < sortable(first_kept) then
        first_kept = id
    end
end

if keep_ms > 0 then
    keep(int(math.max(math.floor(server_us() / 1000) - keep_ms, 0)) .. '-0')
end
for _, words in ipairs(groups) do
    local group = to_table(words)
    local unread = redis.call('XRANGE', key, '(' .. group['last-delivered-id'], '+', 'COUNT', 1)[1]
    if unread then
        keep(unread[1])
    end
    if group.pending > 0 then
        keep(redis.call('XPENDING', key, group.name, '-', '+', 1)[1][1])
    end
end

-- Only an approximate trim accepts LIMIT, so that goes first. It leaves less than a block for the exact one.
local rule, bound = first_kept and 'MINID' or 'MAXLEN', first_kept or 0
local removed = redis.call('XTRIM', key, rule, '~', bound, 'LIMIT', step)
if removed >= step / 2 then
    return { removed, 1 }
end
return { removed + redis.call('XTRIM', key, rule, bound), 0 }
