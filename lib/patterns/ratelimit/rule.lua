-- What the algorithms share. Each is a table of two functions:
--
--   check(rule, key, cost, commit) spends cost if commit is set and it fits. cost is at most
--     rule.capacity. It returns the STATE afterwards, from which verdict.c works out the rest, and,
--     if cost does not fit, a number: when it will, or 0 if the state tells.
--   refund(rule, key, amount, receipt)
--#include core/includes/number.lua
local call, pack, unpack_string = redis.call, struct.pack, struct.unpack
local STATE = '<Bddd' -- A 1, then three numbers.
local STORED = '<Bdddd' -- A STATE may also be a 3, the same, and when its key expires.
local HOUR, AGES, EXACT = 3600000, 6311520000000, 2 ^ 52
local algorithms = {}

-- A rule is six arguments: algorithm, limit, window in ms, capacity, the caller's time in ms or '',
-- and '' without blocks, else how long a denial blocks (0: not at all; -1: for good).
local server_us
local function read_rule(at)
    local clock = tonumber(ARGV[at + 4])
    if not clock and not server_us then
        local time = call('TIME')
        server_us = time[1] * 1000000 + time[2]
    end
    local now_us = clock and clock * 1000 or server_us
    return {
        algorithm = algorithms[ARGV[at]],
        limit = ARGV[at + 1] + 0,
        window = ARGV[at + 2] + 0,
        window_us = ARGV[at + 2] * 1000,
        capacity = ARGV[at + 3] + 0,
        block = tonumber(ARGV[at + 5]),
        now_us = now_us,
        now = (now_us - now_us % 1000) / 1000,
        least_ttl = clock and HOUR or 0,
    }
end

-- a * b / c as quotient and remainder, exact also where the product is too large for a double.
local function scale(a, b, c)
    local product = a * b
    if product < EXACT then
        local rest = product % c
        return (product - rest) / c, rest
    end
    local part = a % c
    local whole, quotient, rest, bit = (a - part) / c * b, 0, 0, EXACT
    while bit >= 1 do
        quotient, rest = quotient * 2, rest * 2
        if rest >= c then
            quotient, rest = quotient + 1, rest - c
        end
        if b >= bit then
            b, rest = b - bit, rest + part
            if rest >= c then
                quotient, rest = quotient + 1, rest - c
            end
        end
        bit = bit / 2
    end
    return whole + quotient, rest
end

local function foreign()
    error({ err = 'BADDATA it is not a rate limit' })
end

-- Strings by key: fetched for the whole batch at once, and kept in step with what is written.
local strings = {}

-- MGET shows a key of another type as absent; GET raises the error.
local function read_string(key)
    return strings[key] or call('GET', key)
end

-- Expiries are rounded up to seconds, so that most writes find theirs set already. Changing the state
-- in place then costs less than half of a SET.
local function write_state(rule, key, ttl, old_expiry, a, b, c)
    local least, expiry = rule.least_ttl, rule.now + ttl
    expiry = least > 0 and 0 or expiry < 2 * AGES and expiry - expiry % 1000 + 1000 or 2 * AGES
    local state = pack(STORED, 3, a, b, c, expiry)
    if least > 0 then
        call('SET', key, state, 'PX', int(math.min(math.max(ttl, least) + 1, 2 * AGES)))
    elseif expiry == old_expiry then
        call('SETRANGE', key, '0', state)
    else
        if expiry ~= rule.expiry then
            rule.expiry, rule.expiry_text = expiry, int(expiry)
        end
        call('SET', key, state, 'PXAT', rule.expiry_text)
    end
    strings[key] = state
    return state
end

local function read_state(key)
    local state = strings[key] or call('GET', key)
    if not state then
        return 0, 0, 0
    end
    local version, a, b, c, expiry = unpack_string(STORED, #state == 33 and state or foreign())
    if version ~= 3 then
        foreign()
    end
    return a, b, c, expiry
end
