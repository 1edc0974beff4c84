-- A sorted set with an entry for each ms in which something was spent, scored by that time. An entry
-- holds the time again, and the running total before and after it, modulo 2^52. What is in use is
-- then the difference between two entries, however many lie between them.
--#include patterns/ratelimit/rule.lua
local ENTRY, MOST_TRIMMED, MOST_SHIFTED = '>I6I7I7', 2000, 256

local function log_entry(member)
    return struct.unpack(ENTRY, #member == 20 and member or foreign())
end

local function log_at(key, rank)
    local text = int(rank)
    return call('ZRANGE', key, text, text)[1]
end

local function log_add(key, time, from, to)
    call('ZADD', key, int(time), struct.pack(ENTRY, time, from % EXACT, to % EXACT))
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

local function log_wait(rule, key, oldest, units)
    return log_entry(log_search(key, oldest, units)) + rule.window - rule.now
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
local function log_replace(key, member, time, from, to)
    log_add(key, time, from, to)
    call('ZREM', key, member)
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
end

algorithms.sw = {
    check = function(rule, key, cost, commit)
        local now, window, capacity = rule.now, rule.window, rule.capacity
        local newest = call('ZRANGE', key, '-1', '-1')[1]
        local last, from, to, used, first, oldest = nil, 0, 0, 0, now, nil
        if newest then
            last, from, to = log_entry(newest)
        end
        if newest and last + window > now then
            oldest = log_oldest(rule, key)
            local time, base = log_entry(oldest)
            first, used = time, (to - base) % EXACT
        end

        local retry, more = 0, used > 0 and first + window - now or window
        if used > capacity then
            more = log_wait(rule, key, oldest, used - capacity + 1)
        end
        if cost > 0 and used + cost > capacity then
            retry = log_wait(rule, key, oldest, used + cost - capacity)
        elseif commit then
            local previous = last
            if last and last >= now then -- Later only if the clock went back.
                log_replace(key, newest, last, from, to + cost)
            else
                last = now
                log_add(key, now, to, to + cost)
            end
            log_tidy(rule, key, last, previous)
            used = used + cost
        end
        if used == 0 then
            return 0, 0, 0, 0, 0
        end
        return used, retry, last + window - now, more, last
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
    end,
}
