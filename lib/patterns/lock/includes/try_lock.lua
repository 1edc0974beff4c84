-- Tries to take one lock, after raising fence above last, the value of the lock's counter. If the lock
-- is held already, held_result is the item's reply. Otherwise the includer must store fence in the
-- counter. An owner that holds the lock already, as after a lost reply, gets its lease started again.
--#defines held_result
--#needs call, lease_ms, lock, owner, last, fence, fence_of
if last and not (#last == #fence and last < fence) then
    local number = tonumber(last)
    if not (number and number < 2 ^ 53 - 1) then
        error({ err = 'BADDATA it is not a fence counter' })
    elseif number >= tonumber(fence) then
        fence = string.format('%d', number + 1)
    end
end
--#if adopted
local held_result = not call('SET', lock, owner .. fence, 'NX', 'PX', lease_ms)
if held_result then
    held_result = fence_of(lock, owner)
    if held_result then
        call('PEXPIRE', lock, lease_ms, 'GT')
    else
        local ttl_ms = call('PTTL', lock)
        held_result = -1 - (ttl_ms < 0 and 2 ^ 31 or ttl_ms) -- Without an expiry: a long time.
    end
end
--#else
local held_result = call('SET', lock, owner .. fence, 'NX', 'PX', lease_ms, 'GET')
if held_result then
    local held_by, held_fence, awaited = held_result:match('^(%S+ )(%d+)(!?)$')
    local ttl_ms = held_by and call('PTTL', lock)
    if not ttl_ms or ttl_ms < 0 then
        error({ err = 'BADDATA it is not a lock' })
    elseif held_by == owner then
        call('PEXPIRE', lock, lease_ms, 'GT')
    elseif ARGV[2] == '1' and awaited == '' then
        call('APPEND', lock, '!')
    end
    held_result = held_by == owner and held_fence or -1 - ttl_ms
end
--#end
