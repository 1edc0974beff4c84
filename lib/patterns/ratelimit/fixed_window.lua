-- A counter that expires when its window ends. Under a caller's clock the key names the window.
-- State: the window's start and the count.
--#include patterns/ratelimit/rule.lua
local function fixed_read(rule, key)
    local start, text = rule.now - rule.now % rule.window, read_string(key)
    local used = text and tonumber(string.match(text, '^%d+$') or foreign()) or 0
    -- A key outlives its window by a moment.
    if used > 0 and rule.least_ttl == 0 and rule.now - start < 20 and call('PEXPIRETIME', key) <= start then
        used = 0
    end
    return used, start
end

local function fixed_write(rule, key, used, start)
    strings[key] = int(used)
    if rule.least_ttl > 0 then
        call('SET', key, strings[key], 'PX', int(math.max(rule.window, rule.least_ttl)))
    else
        call('SET', key, strings[key], 'PXAT', int(start + rule.window))
    end
end

algorithms.fw = {
    check = function(rule, key, cost, commit)
        local used, start = fixed_read(rule, key)
        local fits = cost == 0 or used + cost <= rule.capacity
        if fits and commit then
            used = used + cost
            fixed_write(rule, key, used, start)
        end
        return pack(STATE, 1, start, used, 0), not fits and 0
    end,

    refund = function(rule, key, amount, receipt)
        local used, start = fixed_read(rule, key)
        if used > 0 and start == receipt then
            fixed_write(rule, key, math.max(0, used - amount), start)
        end
    end,
}
