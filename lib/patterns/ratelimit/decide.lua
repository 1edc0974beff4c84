-- Decides items that each charge one or more limits, all or none.
-- KEYS: for each item and limit its state, and its block if the limit has blocks
-- ARGV: the number of limits, a rule for each (see rule.lua), then for each item a cost per limit
-- Reply: for each item a string that holds, for each limit, a byte (0 fits, 1 denied, 2 blocked,
--        3 blocked for good) and five doubles: remaining, retry, reset, more and receipt
--#include core/batch.lua
--#include patterns/ratelimit/algorithms.lua
--#include patterns/ratelimit/blocks.lua
local VERDICT = '<Bddddd'

local function block_left(rule, key)
    local text = read_string(key)
    local ends = text and (tonumber(text) or foreign()) or 0
    return ends < 0 and -1 or math.max(0, ends - rule.now)
end

-- Returns whether the charge fits, and its verdict. penalise lets a denial begin a block.
local function charge(rule, at, cost, commit, penalise)
    local capacity, blocked = rule.capacity, rule.block and block_left(rule, KEYS[at + 1]) or 0
    local never = capacity >= 0 and (cost > capacity or capacity == 0)
    local used, retry, reset, more, receipt = 0, 0, 0, 0, 0
    if capacity > 0 then
        local spends = commit and blocked == 0 and cost > 0 and not never
        used, retry, reset, more, receipt = rule.algorithm.check(rule, KEYS[at], never and 0 or cost, spends)
    end
    if retry > 0 and blocked == 0 and penalise and rule.block and rule.block ~= 0 then
        blocked = rule.block
        strings[KEYS[at + 1]] = write_block(KEYS[at + 1], rule.now, blocked, rule.least_ttl)
    end
    if blocked == 0 then
        local fits, remaining = retry == 0 and not never, used < capacity and capacity - used or 0
        return fits, struct.pack(VERDICT, fits and 0 or 1, remaining, retry, reset, more, receipt)
    end
    local wait = blocked < 0 and rule.window or blocked
    more = math.max(wait, used >= capacity and more or 0)
    return false, struct.pack(VERDICT, blocked < 0 and 3 or 2, 0, math.max(wait, retry), math.max(wait, reset), more, 0)
end

local function charge_all(rules, key_at, cost_at, writes)
    local verdicts, all_fit = {}, true
    for pass = 1, writes and 2 or 1 do
        local at, commit = key_at, pass == 2 and all_fit
        for i, rule in ipairs(rules) do
            local fits
            fits, verdicts[i] = charge(rule, at, ARGV[cost_at + i - 1] + 0, commit, pass == 2)
            all_fit, at = all_fit and fits, at + (rule.block and 2 or 1)
        end
    end
    return table.concat(verdicts)
end

local function decide(writes)
    local rules, keys_each, has_strings = {}, 0, false
    for i = 1, ARGV[1] + 0 do
        rules[i] = read_rule(6 * i - 4)
        keys_each = keys_each + (rules[i].block and 2 or 1)
        has_strings = has_strings or rules[i].block or rules[i].algorithm ~= algorithms.sw
    end
    local keys, count, costs_at = KEYS, #KEYS / keys_each, 6 * #rules + 2
    if has_strings and #keys > 1 then
        local values = call('MGET', unpack(keys))
        for i = 1, #keys do
            strings[keys[i]] = values[i]
        end
    end
    local stride = #ARGV >= costs_at + #rules and #rules or 0
    return run_batch(count, nil, function(results, first)
        local only, cost = #rules == 1 and rules[1], ARGV[costs_at] + 0
        for i = first, count do
            local key_at, cost_at = (i - 1) * keys_each + 1, costs_at + (i - 1) * stride
            if only then
                local _, verdict = charge(only, key_at, stride > 0 and ARGV[cost_at] + 0 or cost, writes, writes)
                results[i] = verdict
            else
                results[i] = charge_all(rules, key_at, cost_at, writes)
            end
        end
    end)
end
