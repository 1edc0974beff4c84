-- A session's hash. Field 't' holds its times and its size, and 'u' its CSRF token and its user. The
-- application's fields have a '.' before their names.
--#include core/number.lua
local function read_record(key)
    local text = redis.call('HGET', key, 't')
    if not text then
        if redis.call('EXISTS', key) == 1 then
            error({ err = 'BADDATA it is not a session' })
        end
        return nil
    end
    local created, granted, idle, absolute, size = string.match(text, '^(%d+) (%d+) (%d+) (%d+) (%d+)$')
    if not created then
        error({ err = 'BADDATA it is not a session' })
    end
    return { created = created, granted = granted, idle = idle, absolute = absolute, size = tonumber(size) }
end

local function format_record(record) -- luacheck: ignore 211
    return table.concat({ record.created, record.granted, record.idle, record.absolute, int(record.size) }, ' ')
end
