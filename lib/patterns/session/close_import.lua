#!lua flags=allow-oom
-- Records that an old cookie leads to no session any more, even if its hash is written again.
--
-- KEYS[1]  the record of its import
-- ARGV[1]  how long to keep that, in ms
-- ARGV[2]  'NX' to leave a record that exists, else ''
-- Reply    what it held: a salt, '' if it was closed already, or nil if there was no import
local held = redis.call('GET', KEYS[1])
if not held or ARGV[2] == '' then
    redis.call('SET', KEYS[1], '', 'PX', ARGV[1])
end
return held
