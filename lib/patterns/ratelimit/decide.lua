-- Decides items that each charge one or more limits, all or none.
-- KEYS: for each item and limit its state, and its block if the limit has blocks
-- ARGV: the number of limits, a rule for each (see rule.lua), then for each item a cost per limit
-- Reply: for each item a string that holds each limit's STATE, after a REFUSAL if it was denied or
--        blocked; then the server's time in microseconds
--#include core/includes/batch.lua
--#include patterns/ratelimit/algorithms.lua
--#include patterns/ratelimit/blocks.lua
local REFUSAL = '<Bdd' -- A 2, what check() gave or -1 if it fits, and the ms blocked or -1.

local function block_left(rule, key)
    local text = read_string(key)
    local ends = text and (tonumber(text) or foreign()) or 0
    return ends < 0 and -1 or math.max(0, ends - rule.now)
end

-- Returns the charge's part of the reply, and whether it fits. penalise lets a denial begin a block.
local function charge(rule, at, cost, commit, penalise)
    local blocked = rule.block and block_left(rule, KEYS[at + 1]) or 0
    local state, denied
    if rule.capacity > 0 then
        cost = cost <= rule.capacity and cost or 0 -- The caller knows that it never fits.
        state, denied = rule.algorithm.check(rule, KEYS[at], cost, commit and blocked == 0 and cost > 0)
    else
        state = pack(STATE, 1, 0, 0, 0)
    end
    if denied and blocked == 0 and penalise and rule.block and rule.block ~= 0 then
        blocked = rule.block
        strings[KEYS[at + 1]] = write_block(KEYS[at + 1], rule.now, blocked, rule.least_ttl)
    end
    if denied or blocked ~= 0 then
        return pack(REFUSAL, 2, denied or -1, blocked) .. state, false
    end
    return state, true
end

local function charge_all(rules, key_at, cost_at, writes)
    local verdicts, all_fit = {}, true
    for pass = 1, writes and 2 or 1 do
        local at, commit = key_at, pass == 2 and all_fit
        for i, rule in ipairs(rules) do
            local fits
            verdicts[i], fits = charge(rule, at, ARGV[cost_at + i - 1] + 0, commit, pass == 2)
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
    return run_batch(count, server_us, function(results, first)
        local rule, cost = rules[1], ARGV[costs_at] + 0
        local spend = writes and keys_each == 1 and rule.algorithm.check
        for i = first, count do
            if stride > 0 then
                cost = ARGV[costs_at + (i - 1) * stride] + 0
            end
            if spend then -- The usual case, without the detour.
                local state, denied = spend(rule, keys[i], cost, true)
                results[i] = denied and pack(REFUSAL, 2, denied, 0) .. state or state
            elseif #rules == 1 then
                results[i] = charge(rule, (i - 1) * keys_each + 1, cost, writes, writes)
            else
                results[i] = charge_all(rules, (i - 1) * keys_each + 1, costs_at + (i - 1) * stride, writes)
            end
        end
    end)
end
