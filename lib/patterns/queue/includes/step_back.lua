-- Does one bounded step of recovering after the clock has stepped back, so that last_stamp is ahead of it.
--
-- A delayed job that was pushed "in the future" would be late by the step, so its delay starts again now.
-- Only its score changes: if the clock turns out to have been slow, take_back.lua restores it. Once all
-- delayed jobs have been looked at, and no job needs its place, stamps follow the time again.
--
-- The state's field scan holds the last_stamp when the scan began, a space, and the score it has reached.
--#defines is_scanning
--#needs now, now_text, limit
--#include core/includes/permission.lua
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/state.lua
local is_scanning = false
do
    local began, reached = (call('HMGET', state, 'scan')[1] or ''):match('^(%d+) (%S+)$')
    if not began or math.abs(last_stamp - began) > 1000000 then -- This is another step.
        began, reached = last_stamp, now_text
    end
    require_command('HSET', state, '', '')
    if reached ~= 'end' then
        local page = call('ZRANGEBYSCORE', delayed, '(' .. reached, '+inf', 'WITHSCORES', 'LIMIT', '0', limit)
        local page_ids, sooner = {}, {}
        for i = 1, #page, 2 do
            page_ids[#page_ids + 1] = page[i]
        end
        for i, record in ipairs(call_all('HMGET', records, page_ids)) do
            local pushed, due = struct.unpack('>I7I7', record, PUSHED_AT)
            if pushed > now and due > pushed and now + due - pushed < tonumber(page[2 * i]) then
                sooner[#sooner + 1], sooner[#sooner + 2] = string.format('%d', now + due - pushed), page_ids[i]
            end
        end
        call_all('ZADD', delayed, sooner)
        is_scanning = #page_ids == tonumber(limit)
        call('HSET', state, 'scan', began .. ' ' .. (is_scanning and page[#page] or 'end'))
    end
    if not is_scanning and ready_count + leased_count + waiting_count == 0 then
        last_stamp = now_text
        call('HSET', state, 'stamp', last_stamp, 'scan', '')
    end
end
