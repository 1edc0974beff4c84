-- Moving jobs between states. changes.move() and changes.erase() only note a change, at most one for
-- each job, and changes.commit() then writes them all in a few commands.
--#defines changes
--#needs now
--#include core/includes/permission.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/sets.lua
--#include patterns/queue/includes/stamps.lua
--#include patterns/queue/includes/state.lua
local changes = {}
do
    local removed, added = {}, {} -- For each state, the arguments of its ZREM and its ZADD.
    local written, erased = {}, {} -- The arguments of HSET and HDEL.
    local latest_stamp

    local function append(lists, job_state, word, next_word)
        local list = lists[job_state] or {}
        lists[job_state], list[#list + 1], list[#list + 2] = list, word, next_word
    end

    local function remove_from_set(id, record)
        local old_state = record:sub(STATE_AT, STATE_AT)
        append(removed, old_state, old_state == 'r' and record:sub(STAMP_AT, REASON_AT - 1) .. id or id)
    end

    changes.next_stamp = function()
        latest_stamp = latest_stamp and latest_stamp + 1 or first_free_stamp
        return latest_stamp
    end

    -- new_state is 'r', 'd', 'x', or 's' for ready as a suspect (see reserve.lua). Without a stamp, a job
    -- that becomes ready keeps its own.
    changes.move = function(id, record, new_state, attempts, stamp, reason)
        local stamp_bytes = stamp and struct.pack('>I7', new_state == 'x' and now or stamp)
            or record:sub(STAMP_AT, REASON_AT - 1)
        local token, rest = NO_LEASE, record:sub(SIZE_AT, STAMP_AT - 1)
        remove_from_set(id, record)
        if new_state == 'r' or new_state == 's' then
            local priority = record:byte(PRIORITY_AT)
            append(added, 'r', ready_score(new_state == 's' and priority - 256 or priority), stamp_bytes .. id)
            new_state = 'r'
            if stamp and stamp > now + MAX_LEAD then
                token = struct.pack('>I7', now) .. NO_LEASE:sub(STAMP_SIZE + 1)
            end
        else
            append(added, new_state, string.format('%d', stamp), id)
            -- step_back.lua must not take this delay for one that was set before the clock stepped back.
            if new_state == 'd' and struct.unpack('>I7', record, PUSHED_AT) > now then
                rest = record:sub(SIZE_AT, PUSHED_AT - 1) .. struct.pack('>I7', now)
            end
        end
        written[#written + 1] = id
        written[#written + 1] = new_state .. token .. struct.pack('>I4', attempts) .. rest .. stamp_bytes
            .. (reason or '')
    end

    changes.erase = function(id, record)
        remove_from_set(id, record)
        erased[#erased + 1] = id
    end

    -- If jobs have died, this drops the oldest beyond max_dead. If wakes is set and jobs have become
    -- ready or delayed, it wakes the workers.
    changes.commit = function(max_dead, wakes)
        local died = added.x and #added.x / 2
        local excess = died and math.min(dead_count + died - max_dead, died + 100) or 0
        -- The first write is always a ZREM, so that needs no check.
        if #written > 0 then
            require_command('ZADD', ready, '0', '')
            require_command('HSET', records, '', '')
        end
        if #erased > 0 or excess > 0 then
            require_command('HDEL', records, '')
        end
        if excess > 0 then
            require_command('ZRANGE', dead, '0', '0')
        end

        local keys = { r = ready, d = delayed, l = leased, x = dead }
        local sizes = { r = ready_count, d = delayed_count, x = dead_count }
        for old_state, list in pairs(removed) do
            call_all('ZREM', keys[old_state], list)
        end
        for new_state, list in pairs(added) do
            add_to_set(keys[new_state], sizes[new_state], list)
        end
        call_all('HSET', records, written)
        if excess > 0 then
            local oldest = call('ZRANGE', dead, '0', excess - 1)
            call_all('ZREM', dead, oldest)
            for i = 1, #oldest do
                erased[#erased + 1] = oldest[i]
            end
        end
        if #erased > 0 then
            call_all('HDEL', records, erased)
            call_all('HDEL', payloads, erased)
        end
        save_state(latest_stamp, wakes and (added.r or added.d))
    end
end
