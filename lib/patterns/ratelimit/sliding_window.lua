-- A sorted set with an entry for each ms in which something was spent, scored by that time. An entry
-- holds the time again, and the running total before and after it, modulo 2^52. What is in use is
-- then the difference between two entries, however many lie between them. So that the newest entry
-- alone usually tells, each also notes the time and total of the oldest that was live (0: unknown).
-- State: what is in use, when one more unit is free, and the time of the newest entry.
--#include patterns/ratelimit/rule.lua
local ENTRY, MOST_TRIMMED, MOST_SHIFTED = '>I6I7I7I6I7', 2000, 256

local function log_entry(member)
    return unpack_string(ENTRY, #member == 33 and member or foreign())
end

local function log_at(key, rank)
    local text = int(rank)
    return call('ZRANGE', key, text, text)[1]
end

local function log_add(key, time, from, to, first, base)
    call('ZADD', key, int(time), pack(ENTRY, time, from % EXACT, to % EXACT, first or 0, base or 0))
end

local function log_oldest(rule, key)
    rule.live = rule.live or '(' .. int(rule.now - rule.window)
    return call('ZRANGEBYSCORE', key, rule.live, '+inf', 'LIMIT', '0', '1')[1]
end

-- The first live entry by which the total has grown by units.
local function log_search(key, oldest, units)
    local _, base, to = log_entry(oldest)
    if (to - base) % EXACT >= units then
        return oldest
    end
    local low, high = call('ZRANK', key, oldest) + 1, call('ZCARD', key) - 1
    while low < high do
        local middle = math.floor((low + high) / 2)
        if (select(3, log_entry(log_at(key, middle))) - base) % EXACT >= units then
            high = middle
        else
            low = middle + 1
        end
    end
    return log_at(key, high)
end

local function log_free_at(rule, key, units)
    return log_entry(log_search(key, log_oldest(rule, key), units)) + rule.window
end

-- Trimming and the expiry are seen to once a tick, not at every check.
local function log_tidy(rule, key, time, previous)
    local tick = rule.window < 8000 and math.ceil(rule.window / 8) or 1000
    local tick_end = time - time % tick + tick
    if previous and previous >= tick_end - tick and rule.least_ttl == 0 then
        return
    end
    local expired = previous and call('ZCOUNT', key, '-inf', int(rule.now - rule.window)) or 0
    if expired > 0 then
        call('ZREMRANGEBYRANK', key, '0', int(math.min(expired, MOST_TRIMMED) - 1))
    end
    call('PEXPIRE', key, int(math.max(tick_end + rule.window - rule.now, rule.least_ttl)))
end

-- An entry is added before the one that it replaces goes, so the key never loses its expiry.
local function log_replace(key, member, ...)
    log_add(key, ...)
    call('ZREM', key, member)
end

-- A refund outdates what the newest entry notes of the oldest.
local function log_forget_oldest(key)
    local newest = log_at(key, -1)
    if newest and select(4, log_entry(newest)) > 0 then
        local time, from, to = log_entry(newest)
        log_replace(key, newest, time, from, to)
    end
end

-- Takes units from the oldest end. That frees them now as well, but only until the oldest would have
-- expired anyway, so it errs on the side of the limit.
local function log_forgive_oldest(key, oldest, units)
    local _, base = log_entry(oldest)
    local member = log_search(key, oldest, units)
    local time, _, to = log_entry(member)
    call('ZREMRANGEBYSCORE', key, '-inf', '(' .. int(time))
    if (to - base) % EXACT > units then
        log_add(key, time, base + units, to)
    end
    call('ZREM', key, member)
    log_forget_oldest(key)
end

algorithms.sw = {
    check = function(rule, key, cost, commit)
        local now, window, capacity = rule.now, rule.window, rule.capacity
        local newest = call('ZRANGE', key, '-1', '-1')[1]
        local last, from, to, first, base = nil, 0, 0, 0, 0
        if newest then
            last, from, to, first, base = log_entry(newest)
        end
        if not newest or last + window <= now then
            first, base = now, to
        elseif first == 0 or first + window <= now then
            first, base = log_entry(log_oldest(rule, key))
        end

        local used = (to - base) % EXACT
        local more_at = used > capacity and log_free_at(rule, key, used - capacity + 1) or first + window
        if cost > 0 and used + cost > capacity then
            local fits_at = cost == 1 and more_at or log_free_at(rule, key, used + cost - capacity)
            return pack(STATE, 1, used, more_at, last), fits_at
        elseif not commit then
            return pack(STATE, 1, used, more_at, last or 0)
        end
        local time = last and last > now and last or now -- Later only if the clock went back.
        if time == last then
            log_replace(key, newest, time, from, to + cost, first, base)
        else
            log_add(key, time, to, to + cost, first, base)
        end
        log_tidy(rule, key, time, last)
        return pack(STATE, 1, used + cost, more_at, time)
    end,

    refund = function(rule, key, amount, receipt)
        local entries = call('ZRANGEBYSCORE', key, int(receipt), '+inf', 'LIMIT', '0', int(MOST_SHIFTED + 1))
        if #entries == 0 or receipt + rule.window <= rule.now then
            return
        end
        local time, from, to = log_entry(entries[1])
        amount = math.min(amount, (to - from) % EXACT)
        if time ~= receipt or amount == 0 then
            return
        elseif #entries > MOST_SHIFTED then
            return log_forgive_oldest(key, log_oldest(rule, key), amount)
        end
        for i = #entries, 2, -1 do
            local later, later_from, later_to = log_entry(entries[i])
            log_replace(key, entries[i], later, later_from - amount, later_to - amount)
        end
        if amount < (to - from) % EXACT then
            log_add(key, time, from, to - amount)
        end
        call('ZREM', key, entries[1])
        log_forget_oldest(key)
    end,
}
