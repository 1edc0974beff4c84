-- What the algorithms share. Each is a table of two functions:
--
--   check(rule, key, cost, commit) spends cost if commit is set and it fits. It returns the units in
--     use afterwards, the ms until it would fit (0 if it does), until nothing is in use, and until
--     one more unit is free, and a receipt. cost is at most rule.capacity.
--   refund(rule, key, amount, receipt)
--#include core/number.lua
local call = redis.call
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

-- Three numbers in one string. Expiries are rounded up to seconds, so their text can be reused.
local ttl_texts = {}
local function write_state(rule, key, ttl, a, b, c)
    ttl = ttl < rule.least_ttl and rule.least_ttl or ttl > AGES and AGES or ttl
    ttl = ttl - ttl % 1000 + 1000
    local ttl_text, text = ttl_texts[ttl], struct.pack('<Bddd', 1, a, b, c)
    if not ttl_text then
        ttl_text = int(ttl)
        ttl_texts[ttl] = ttl_text
    end
    call('SET', key, text, 'PX', ttl_text)
    strings[key] = text
end

local function read_state(key)
    local text = read_string(key)
    if not text then
        return 0, 0, 0
    end
    local version, a, b, c = struct.unpack('<Bddd', #text == 25 and text or foreign())
    if version ~= 1 or not (a >= 0 and b >= 0 and c >= 0) then
        foreign()
    end
    return a, b, c
end
