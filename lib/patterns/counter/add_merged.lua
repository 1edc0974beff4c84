#!lua
-- Applies a series of adds to each of some counters. If every add of a series is sure to succeed, one
-- INCRBY does them all. Otherwise they are applied one by one.
--
-- KEYS[i]       counter i
-- ARGV[1]       the expiry of a new key: see core/includes/decode_expiry.lua
-- ARGV[2]       1 if counters must exist, else 0
-- ARGV[4i - 1]  the sum of counter i's deltas, whose absolute values add up to less than 2^53
-- ARGV[4i]      if guarded: every add is within the bounds if the counter is now above this...
-- ARGV[4i + 1]  ...and below this
-- ARGV[4i + 2]  the adds, each as 'DELTA FURTHEST,'; FURTHEST is empty unless guarded
-- Reply         for each counter: its final value if all succeeded together, an array with the reply that
--               each add would have got alone, or an error for them all
--#option guarded
--#include core/includes/batch.lua
--#include core/includes/number.lua
--#if guarded
local must_exist = ARGV[2] == '1'
--#include patterns/counter/includes/add_guarded.lua
--#else
local when = ARGV[1]
--#include patterns/counter/includes/can_expire.lua
--#end

-- Alone, an add of 1 is an INCR, so it must fail if the ACL forbids that.
local may_merge = redis.acl_check_cmd('INCR', KEYS[1])

-- Returns the final value, or nil with nothing changed.
local function add_together(key, at)
    local sum = ARGV[at]
--#if guarded
    local stored = redis.call('GET', key)
    local before = stored and tonumber(stored)
    -- Rounding keeps order, so a strict comparison is safe.
    if not (before and before > ARGV[at + 1] + 0 and before < ARGV[at + 2] + 0) then
        return nil
    end
--#else
    if not can_expire then
        return nil
    end
--#end
    local value = redis.pcall('INCRBY', key, sum)
    if type(value) ~= 'number' then
        return nil
    elseif value >= 2 ^ 53 or value <= -2 ^ 53 then
        -- The value is rounded, and one of the adds might have overflowed.
        redis.call('INCRBY', key, int(-sum))
        return nil
    end
--#if not guarded
    if value == sum + 0 and expire_command then -- The key may be new.
        redis.call(expire_command, key, expire_time, 'NX')
    end
--#end
    return value
end

local function add_in_turn(key, adds)
    local deltas, furthest = {}, {}
    for delta, limit in string.gmatch(adds, '(%S+) ([^,]*),') do
        deltas[#deltas + 1], furthest[#furthest + 1] = delta, limit
    end
    return run_batch(#deltas, nil, function(results, first)
        for n = first, #deltas do
--#if guarded
            results[n] = add_guarded(key, deltas[n], furthest[n], ARGV[1])
--#else
            local delta, amount = deltas[n], deltas[n] + 0
--#inline patterns/counter/includes/add_unguarded.lua
            results[n] = reply
--#end
        end
    end)
end

return run_batch(#KEYS, nil, function(results, first)
    for i = first, #KEYS do
        results[i] = may_merge and add_together(KEYS[i], 4 * i - 1) or add_in_turn(KEYS[i], ARGV[4 * i + 2])
    end
end)
