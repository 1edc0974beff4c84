-- settle_items(args) does the work of settle.lua for those arguments, and returns its reply.
--#defines settle_items
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include patterns/queue/includes/all_or_each.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/settings.lua

local function settle_items(args)
    return all_or_each((#args - 1) / 2, function(first, count)
        --#include patterns/queue/includes/keys.lua
        --#include patterns/queue/includes/state.lua
        local sub, before = string.sub, 2 * first - 2
        local ids = { unpack(args, 1, count) } -- Allocates the list at its full size.
        for i = 1, count do
            ids[i] = args[before + 2 * i]
        end

        local replies = call('HMGET', records, unpack(ids))
        local settled, acked, ack_count = {}, ids, 0 -- acked overwrites the ids that have been read.
        local extended, others, vacated, kept
        for i = 1, count do
            local id, record, request = ids[i], replies[i], args[before + 2 * i + 1]
            local head = record and not settled[id] and sub(record, 1, ATTEMPTS_AT - 1)
            replies[i] = 1
            if head == request and #record < TAIL_AT then
                ack_count = ack_count + 1
                settled[id], acked[ack_count] = true, id
            elseif head ~= sub(request, 1, ATTEMPTS_AT - 1) then
                replies[i] = 0
            else
                local letter = sub(request, ATTEMPTS_AT, ATTEMPTS_AT)
                kept = kept or letter == 'c' and {}
                if letter == 'e' then
                    extended = extended or {}
                    extended[#extended + 1], extended[#extended + 2] = false, id -- The score is filled in below.
                elseif (letter == 'c' or letter == '') and (#record < TAIL_AT or record:byte(TAIL_AT) == 0) then
                    -- A job without flags is simply done. This is a faster special case of end_leases.lua.
                    ack_count = ack_count + 1
                    settled[id], acked[ack_count] = true, id
                    if #record >= TAIL_AT then
                        vacated = vacated or {}
                        vacated[#vacated + 1] = sub(record, ORDER_AT, ORDER_AT + ORDER_SIZE - 1)
                    end
                    if letter == 'c' then
                        local last = #kept
                        kept[last + 1], kept[last + 2], kept[last + 3] = id, record, request
                    end
                else
                    others = others or {}
                    settled[id], others[#others + 1] = true, { id, record, request }
                end
            end
        end

        if ack_count > 0 then
            require_command('HDEL', records, '')
        end
        local now = (extended or others or vacated or kept) and server_us()
        if extended then
            require_command('ZADD', leased, '0', '')
            local lease_end = string.format('%d', now + setting(LEASE_MS) * 1000)
            for i = 1, #extended, 2 do
                extended[i] = lease_end
            end
        end
        local finish
        if others or vacated or kept then
            --#include patterns/queue/includes/turns.lua
            local keep
            if kept then
                --#include patterns/queue/includes/keep_results.lua
                keep = keep_results
            end
            if vacated then
                check_turns()
            end
            if others then
                --#include patterns/queue/includes/end_leases.lua
            end
            finish = function()
                if vacated then
                    give_turns(vacated)
                end
                if kept and #kept > 0 then
                    keep(kept)
                end
            end
        end
        if ack_count > 0 then
            call('ZREM', leased, unpack(acked, 1, ack_count))
            call('HDEL', records, unpack(acked, 1, ack_count))
            call('HDEL', payloads, unpack(acked, 1, ack_count))
        end
        if finish then
            finish()
        end
        if extended then
            call('ZADD', leased, 'XX', 'GT', unpack(extended)) -- XX, as a later item may have settled the job.
        end
        return replies
    end)
end
