#!lua flags=allow-oom
-- KEYS: the session
-- ARGV: names
-- Reply: what the last one held, or 1 if it was absent; or the hash if it is no session
--#include patterns/session/includes/size.lua
--#include patterns/session/includes/write.lua
local key, value = KEYS[1], false
local record, absent = read_record(key)
if not record then
    return absent
end
for _, name in ipairs(ARGV) do
    value = redis.call('HGET', key, name)
    if value then
        redis.call('HDEL', key, name)
        record.size = math.max(0, record.size - weight(name, #value))
    end
end
write_record(key, record)
return value or 1
