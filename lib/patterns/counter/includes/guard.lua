--#defines must_exist, receipt_ms, less, is_count, refusal, recall, remember
-- What an add must check before it writes.
-- ARGV starts with: the expiry of a new key, 1 if counts must exist, a receipt's life in ms or 0
-- A refusal is { reason, the stored value }.
local must_exist, receipt_ms = ARGV[2] == '1', ARGV[3]

-- Compares two integers as text, which is exact over all of int64.
local function less(a, b)
    local x, y = a + 0, b + 0
    if x ~= y or a == b then
        return x < y
    end
    return (#a < #b or (#a == #b and a < b)) == (x > 0)
end

local function is_count(text)
    return text == '0' or (string.find(text, '^%-?[1-9]%d*$') and
        (#text < 19 or not (less(text, '-9223372036854775808') or less('9223372036854775807', text))))
end

-- Returns nothing if delta may be added to stored, which is false if it does not exist.
local function refusal(stored, delta, furthest)
    if not stored then
        if must_exist then
            return { 'missing', '' }
        end
        stored = '0'
    elseif not is_count(stored) then
        return { err = 'BADDATA it is not a 64-bit integer' }
    end
    if string.byte(delta) == 45 then
        return less(stored, furthest) and { 'low', stored }
    end
    return less(furthest, stored) and { 'high', stored }
end

-- A receipt is the request, a space and the outcome. Returns nothing if there is none.
local function recall(key, request)
    local receipt = redis.call('GET', key)
    if not receipt then
        return nil
    elseif string.sub(receipt, 1, #request + 1) ~= request .. ' ' then
        return { 'reused', '' }
    end
    return { 'repeated', string.sub(receipt, #request + 2) }
end

local function remember(key, request, outcome)
    redis.call('SET', key, request .. ' ' .. outcome, 'PX', receipt_ms)
end
