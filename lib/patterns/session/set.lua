#!lua
-- KEYS: the session
-- ARGV: the most bytes, then names and values
-- Reply: 1, or the hash if it is no session
--#include patterns/session/includes/fields.lua
local key = KEYS[1]
local record, absent = read_record(key)
if not record then
    return absent
elseif resize(key, record, 2, #ARGV) > 0 and record.size > ARGV[1] + 0 then
    return { err = 'RANGE the session would pass max_bytes, which is ' .. ARGV[1] }
end
write_fields(key, 2, #ARGV)
write_record(key, record)
return 1
