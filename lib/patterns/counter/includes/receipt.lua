-- A receipt records an add under its idempotency key. It holds the request, a space and the outcome.
--#defines check_receipt, write_receipt
--#needs receipt_ms
--#include core/includes/permission.lua

-- Returns { 'repeated', the outcome } if this request has been applied, and { 'reused', '' } if
-- another has. If there is no receipt it returns nil, or raises NOPERM if the user may not write one.
local function check_receipt(key, request)
    local receipt = redis.call('GET', key)
    if not receipt then
        require_command('SET', key, '')
        return nil
    elseif string.sub(receipt, 1, #request + 1) ~= request .. ' ' then
        return { 'reused', '' }
    end
    return { 'repeated', string.sub(receipt, #request + 2) }
end

local function write_receipt(key, request, outcome)
    redis.call('SET', key, request .. ' ' .. outcome, 'PX', receipt_ms)
end
