#!lua flags=allow-oom
--#repeatable
-- Gives a new session the fields of the one that it replaces, which has been deleted already. What
-- it has by now is newer, and stays: a change of role may have reached it first.
-- KEYS: the session
-- ARGV: names and values
-- Reply: its hash
--#include patterns/session/includes/size.lua
--#include patterns/session/includes/write.lua
local key = KEYS[1]
local record = read_record(key)
if record then
    for i = 1, #ARGV, 2 do
        record.size = record.size + redis.call('HSETNX', key, ARGV[i], ARGV[i + 1]) * weight(ARGV[i], #ARGV[i + 1])
    end
    write_record(key, record)
end
return redis.call('HVALS', key)
