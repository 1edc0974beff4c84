-- Moving jobs between states. The functions of changes only note a change, at most one for each job, and
-- changes.commit() then writes them all in a few commands.
--#defines changes
--#needs now
--#include core/includes/permission.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/extras.lua
--#include patterns/queue/includes/hashes.lua
--#include patterns/queue/includes/heads.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/sets.lua
--#include patterns/queue/includes/stamps.lua
--#include patterns/queue/includes/turns.lua
--#include patterns/queue/includes/watchers.lua
local changes = {}
do
    local removed, added = {}, {} -- For each state, the arguments of its ZREM and its ZADD.
    local written, new_payloads, erased = {}, {}, {} -- The arguments of two HSETs and of HDEL.
    local freed, joined = {}, {} -- The order keys whose heads have left, and those that jobs have joined.
    local watched = {} -- Jobs that have ended, and that somebody waits for.
    local latest_stamp

    local function append(lists, job_state, word, next_word)
        local list = lists[job_state] or {}
        lists[job_state], list[#list + 1], list[#list + 2] = list, word, next_word
    end

    local function next_stamp()
        latest_stamp = latest_stamp and latest_stamp + 1 or first_free_stamp
        return latest_stamp
    end
    changes.next_stamp = next_stamp

    -- Stores a record without changing any set.
    local function rewrite(id, record)
        written[#written + 1], written[#written + 2] = id, record
    end
    changes.rewrite = rewrite

    changes.set_payload = function(id, payload)
        new_payloads[#new_payloads + 1], new_payloads[#new_payloads + 2] = id, payload
    end

    -- Gives a state to a job that is in no set. The arguments are those of changes.move().
    local function put(id, record, new_state, attempts, stamp, extras, reason)
        local stamp_bytes = stamp and struct.pack('>I7', new_state == 'x' and now or stamp)
            or record:sub(STAMP_AT, TAIL_AT - 1)
        local lease, rest = NO_LEASE, record:sub(SIZE_AT, STAMP_AT - 1)
        if new_state == 'r' or new_state == 's' then
            local priority = record:byte(PRIORITY_AT)
            append(added, 'r', ready_score(new_state == 's' and priority - 256 or priority), stamp_bytes .. id)
            --#inline patterns/queue/includes/ready_token.lua
            new_state, lease = 'r', token
        else
            append(added, new_state, string.format('%d', stamp), id)
            if new_state == 'd' then
                latest_stamp = latest_stamp or first_free_stamp -- By this a reserve notices a step back.
                -- step_back.lua must not take this delay for one that was set before the clock stepped back.
                if struct.unpack('>I7', record, PUSHED_AT) > now then
                    rest = record:sub(SIZE_AT, PUSHED_AT - 1) .. struct.pack('>I7', now)
                end
            elseif new_state == 'x' and extras ~= '' then
                lease = HAS_EXTRAS
            end
        end
        rewrite(id, new_state .. lease .. struct.pack('>I4', attempts) .. rest .. stamp_bytes .. extras
            .. (reason or ''))
    end

    -- Starts a job that is in no set, with all its attempts. Its record's stamp is when it is due.
    -- Without a place, it goes to the end of its order key's line.
    local function start(id, record, flags, order, place)
        if order == '' then
            local pushed, due_at = struct.unpack('>I7I7', record, PUSHED_AT)
            --#inline patterns/queue/includes/due_time.lua
            put(id, record, due_at > now and 'd' or 'r', 0, due_at > now and due_at or next_stamp(),
                pack_extras(flags, '', ''))
        else
            place, joined[#joined + 1] = place or struct.pack('>I7', next_stamp()), order
            append(added, 'w', '0', order .. place .. id)
            rewrite(id, 'w' .. NO_LEASE .. '\0\0\0\0' .. record:sub(SIZE_AT, TAIL_AT - 1)
                .. pack_extras(flags, order, place))
        end
    end
    changes.start = start

    -- Takes a job out of its set, and lets the next of its order key go.
    local function leave(id, record, order)
        local old_state, member = member_of(id, record)
        append(removed, old_state, member)
        if order ~= '' and old_state ~= 'w' and old_state ~= 'x' then
            freed[#freed + 1] = order
        end
    end

    local function leave_for_good(id, record, flags, order)
        leave(id, record, order)
        if bit.band(flags, WATCHED) ~= 0 then
            watched[#watched + 1] = id
        end
    end

    -- Starts a job anew, as new_record, new_order and place say.
    changes.restart = function(id, record, new_record, new_order, place)
        local flags, order = extras_of(record)
        leave(id, record, order)
        start(id, new_record, bit.band(flags, WATCHED), new_order, place)
    end

    -- new_state is 'r', 'd', 'x', or 's' for ready as a suspect (see reserve.lua). Without a stamp, a job
    -- that becomes ready keeps its own. The job's flags can decide otherwise.
    changes.move = function(id, record, new_state, attempts, stamp, reason)
        local flags, order, more = extras_of(record)
        if bit.band(flags, NO_PAYLOAD) ~= 0 then
            new_state, stamp, reason = 'x', next_stamp(), NO_PAYLOAD_REASON
        elseif bit.band(flags, RUNS_AGAIN) ~= 0 then
            local place = more ~= '' and more:sub(ORDER_SIZE + 1) or nil
            return changes.restart(id, record, record, more:sub(1, ORDER_SIZE), place)
        end
        if new_state == 'x' then
            leave_for_good(id, record, flags, order)
            flags = bit.band(flags, NO_PAYLOAD)
        else
            append(removed, member_of(id, record))
        end
        put(id, record, new_state, attempts, stamp, pack_extras(flags, order, ''), reason)
    end

    -- Removes a job. If is_done is set and the job must run again, it does that instead and returns false.
    changes.erase = function(id, record, is_done)
        local flags, order = extras_of(record)
        if is_done and bit.band(flags, RUNS_AGAIN) ~= 0 then
            changes.move(id, record, 'r', 0)
            return false
        end
        leave_for_good(id, record, flags, order)
        erased[#erased + 1] = id
        return true
    end

    -- If jobs have died, this drops the oldest beyond max_dead. If wakes is set and jobs have become
    -- ready or delayed, it wakes the workers.
    changes.commit = function(max_dead, wakes)
        if #joined > 0 then -- A key that has no head also needs one.
            local is_covered = taken_keys(joined)
            for _, order in ipairs(freed) do
                is_covered[order] = true
            end
            for _, order in ipairs(joined) do
                is_covered[order], freed[#freed + 1] = true, not is_covered[order] and order or nil
            end
        end
        if #freed + #joined > 0 then
            check_turns()
        end
        local died = added.x and #added.x / 2
        local excess = died and math.min(dead_count + died - max_dead, died + 100) or 0
        -- Any ZREM is the first write, so that needs no check.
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

        local keys = { r = ready, d = delayed, l = leased, x = dead, w = waiting }
        local sizes = { r = ready_count, d = delayed_count, x = dead_count, w = waiting_count }
        for old_state, list in pairs(removed) do
            call_all('ZREM', keys[old_state], list)
        end
        for new_state, list in pairs(added) do
            add_to_set(keys[new_state], sizes[new_state], list)
        end
        if #new_payloads > 0 then
            add_to_hash(payloads, job_count, new_payloads)
            add_to_hash(records, job_count, written)
        else
            call_all('HSET', records, written)
        end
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
        for i = 1, #watched do
            wake_watchers(watched[i])
        end
        save_state(latest_stamp, wakes and (added.r or added.d))
        if #freed > 0 then
            give_turns(freed)
        end
    end
end
