#!lua
--#batch
--#repeatable
-- A lock holds its owner, a space and its fence, then '!' once somebody waits for it.
-- KEYS: for each item its lock and its fence counter
-- ARGV: the lease in ms, '1' if the callers wait; then an owner for each item
-- Reply: for each item its fence, or -1 less the ms until the holder expires
--#include core/includes/batch.lua
--#include core/includes/number.lua
--#include core/includes/time.lua
local call, keys, args, count = redis.call, KEYS, ARGV, #KEYS / 2
-- A batch grants a resource at most once, so its grants can share a fence. The clock keeps fences
-- rising when a counter is lost, the counter when the clock steps back.
local fence = server_us()
local text, counters, raised = int(fence), {}, {}
for i = 1, count do
    counters[i] = keys[2 * i]
end
local lasts = call('MGET', unpack(counters))

local function rise_above(counter)
    local last = tonumber(call('GET', counter) or 0)
    if not (last and last < 2 ^ 53 - 1) then
        error({ err = 'BADDATA it is not a fence counter' })
    elseif last >= fence then
        fence = last + 1
        text = int(fence)
    end
end

local function answer_for_holder(lock, holder, owner)
    local held_by, held_fence, awaited = holder:match('^(%S+) (%d+)(!?)$')
    local left = held_by and call('PTTL', lock)
    if not left or left < 0 then
        error({ err = 'BADDATA it is not a lock' })
    elseif held_by == owner then
        call('PEXPIRE', lock, args[1])
        return tonumber(held_fence)
    elseif args[2] == '1' and awaited == '' then
        call('APPEND', lock, '!')
    end
    return -1 - left
end

local reply = run_batch(count, nil, function(results, first)
    for i = first, count do
        local lock, owner, last = keys[2 * i - 1], args[2 + i], lasts[i]
        if not (last and #last == #text and last < text) then
            rise_above(counters[i])
        end
        local holder = call('SET', lock, owner .. ' ' .. text, 'NX', 'PX', args[1], 'GET')
        if holder then
            results[i] = answer_for_holder(lock, holder, owner)
        else
            results[i], raised[#raised + 1] = fence, counters[i]
        end
    end
end)
for i = #raised, 1, -1 do
    raised[2 * i - 1], raised[2 * i] = raised[i], text
end
if #raised > 0 then
    call('MSET', unpack(raised))
end
return reply
