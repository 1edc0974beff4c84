-- Reads the keys that hold strings with one command. read_fetched.lua completes what it finds.
--
-- fetched[i] is the string in KEYS[i], if MGET found one. others_are_absent tells whether the other keys are known not
-- to exist. It is nil until that has been tested.
--#defines fetched, fetched_count, others_are_absent
--#needs call, keys, subjects, first_subject
--#if sliding_window
local fetched_count = subjects -- Only the blocks.
--#else
local fetched_count = #keys
--#end
local fetched, others_are_absent
-- It is not repeated after a subject has failed. A user who may not GET is refused, as for a lone check.
if first_subject == 1 and fetched_count >= 4 and not ARGV.keys_repeat and
    redis.acl_check_cmd('MGET', keys[1]) and redis.acl_check_cmd('GET', keys[1]) then
    fetched = call('MGET', unpack(keys, 1, fetched_count))
else
    fetched, others_are_absent = {}, false
end
