-- Tries to take one lock, after raising fence above last, the value of the lock's counter. If the lock
-- is held already, held_result is the item's reply. Otherwise the includer must store fence in the
-- counter.
--#defines held_result
--#needs call, lease_ms, lock, owner, last, fence
if last and not (#last == #fence and last < fence) then
    local number = tonumber(last)
    if not (number and number < 2 ^ 53 - 1) then
        error({ err = 'BADDATA it is not a fence counter' })
    elseif number >= tonumber(fence) then
        fence = string.format('%d', number + 1)
    end
end
local held_result = call('SET', lock, owner .. fence, 'NX', 'PX', lease_ms, 'GET')
if held_result then
    local held_by, held_fence, awaited = held_result:match('^(%S+ )(%d+)(!?)$')
    local ttl_ms = held_by and call('PTTL', lock)
    if not ttl_ms or ttl_ms < 0 then
        error({ err = 'BADDATA it is not a lock' })
    elseif held_by == owner then -- This call was sent again after a lost reply.
        call('PEXPIRE', lock, lease_ms)
    elseif ARGV[2] == '1' and awaited == '' then
        call('APPEND', lock, '!')
    end
    held_result = held_by == owner and held_fence or -1 - ttl_ms
end
