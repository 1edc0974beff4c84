-- Takes up to amount units out of the sliding window's entry whose time is receipt, and lowers the totals of all later
-- entries by as much. sliding_window_entry.lua describes what is stored.
--#defines is_emptied
--#needs key, amount, receipt, window, now, call, format, state, pack
--#include core/includes/permission.lua
--#include patterns/ratelimit/includes/records.lua
--#include patterns/ratelimit/includes/sliding_window_entry.lua
--#if settles
local is_emptied
--#end
do
    --#inline patterns/ratelimit/includes/sliding_window_search.lua

    -- All changes are worked out before any is made. additions holds the arguments of a ZADD.
    local additions, removals = {}, {}
    local function add(at, total_before, total_after)
        additions[#additions + 1] = format('%d', at)
        additions[#additions + 1] = struct.pack(ENTRY, at, total_before % EXACT, total_after % EXACT, 0, 0)
    end

    -- A refund outdates what the newest entry notes about the oldest.
    local function clear_note(member)
        local at, total_before, total_after, first_time = read_entry(member)
        if first_time > 0 then
            add(at, total_before, total_after)
            removals[#removals + 1] = member
        end
    end

    local entries = receipt + window > now and
        call('ZRANGEBYSCORE', key, format('%d', receipt), '+inf', 'LIMIT', '0', format('%d', MAX_SHIFTED + 1)) or {}
    local entry_time, total_before, total_after = -1, 0, 0
    if entries[1] then
        entry_time, total_before, total_after = read_entry(entries[1])
    end
    local held = (total_after - total_before) % EXACT
    local units, trim_before = entry_time == receipt and math.min(amount, held) or 0, false

    if units > 0 and #entries > MAX_SHIFTED then
        -- Too many entries follow, so take the units from the oldest end. They are free now as well, but only until
        -- the oldest would have expired anyway, which errs on the side of the limit.
        local oldest = false
        --#inline patterns/ratelimit/includes/sliding_window_oldest.lua
        local _, base = read_entry(oldest)
        removals[1] = find_entry(oldest, units)
        local cut_time, _, cut_total = read_entry(removals[1])
        if (cut_total - base) % EXACT > units then
            add(cut_time, base + units, cut_total)
        end
        clear_note(call('ZRANGE', key, '-1', '-1')[1])
        trim_before = '(' .. format('%d', cut_time)
        require_command('ZREMRANGEBYSCORE', key, '0', '0')
    elseif units > 0 then
        removals = entries
        for i = 2, #entries do
            local later_time, later_before, later_after = read_entry(entries[i])
            add(later_time, later_before - units, later_after - units)
        end
        if units < held then
            add(entry_time, total_before, total_after - units)
        elseif #entries == 1 then
            local previous = call('ZRANGE', key, '-2', '-2')[1]
            if previous then
                clear_note(previous)
            end
        end
    end

    --#if settles
    -- The STATE is read after the writes, and not at all from a key that they empty: see docs/scripts.md.
    require_command('ZRANGE', key, '0', '0')
    require_command('ZRANGEBYSCORE', key, '0', '0')
    require_command('ZRANK', key, '')
    is_emptied = call('ZCARD', key) == #removals and not additions[1]
    --#end

    -- Entries are added before any is removed, so the key keeps its expiry.
    if additions[1] then
        require_command('ZREM', key, '')
        call('ZADD', key, unpack(additions))
    end
    if removals[1] then
        call('ZREM', key, unpack(removals))
    end
    if trim_before then
        call('ZREMRANGEBYSCORE', key, '-inf', trim_before)
    end
end
--#if settles
if is_emptied then
    state = pack(STATE, STATE_TAG, 0, 0, 0, 0)
else
    local total, fits_at = 0, false -- luacheck: ignore fits_at
    --#inline patterns/ratelimit/includes/sliding_window.lua
end
--#end
