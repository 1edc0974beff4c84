#!lua
--#batch
--#repeatable
-- A lock holds its owner, a space and its fence, then '!' once somebody waits for it.
-- KEYS: for each item its lock and its fence counter
-- ARGV: the lease in ms, '1' if the callers wait; then an owner for each item
-- Reply: for each item its fence, or -1 less the ms until the holder expires
--#include core/batch.lua
--#include core/number.lua
--#include core/time.lua
local count, now = #KEYS / 2, server_us()
return run_batch(count, nil, function(results, first)
    local call, lease = redis.call, ARGV[1]
    for i = first, count do
        local lock, counter, owner = KEYS[2 * i - 1], KEYS[2 * i], ARGV[2 + i]
        -- The clock keeps fences rising when the counter is lost, the counter when the clock steps back.
        local fence = tonumber(call('GET', counter) or 0)
        if not (fence and fence < 2 ^ 53 - 1) then
            error({ err = 'BADDATA it is not a fence counter' })
        end
        fence = fence < now and now or fence + 1
        local text = int(fence)
        local holder = call('SET', lock, owner .. ' ' .. text, 'NX', 'PX', lease, 'GET')
        if not holder then
            call('SET', counter, text)
            results[i] = fence
        else
            local held_by, held_fence, awaited = holder:match('^(%S+) (%d+)(!?)$')
            local left = held_by and call('PTTL', lock)
            if not left or left < 0 then
                error({ err = 'BADDATA it is not a lock' })
            elseif held_by == owner then
                call('PEXPIRE', lock, lease)
            elseif ARGV[2] == '1' and awaited == '' then
                call('APPEND', lock, '!')
            end
            results[i] = held_by == owner and tonumber(held_fence) or -1 - left
        end
    end
end)
