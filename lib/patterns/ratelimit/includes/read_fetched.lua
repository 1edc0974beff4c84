-- Sets stored, which is what prefetch.lua found for key, to what GET would give. They differ for a key of another type:
-- MGET shows it as absent, where GET raises an error.
--#needs key, stored, fetched, fetched_count, others_are_absent, keys, call
if not stored then
    if others_are_absent == nil then
        local others = {}
        for at = 1, fetched_count do
            others[#others + 1] = not fetched[at] and keys[at] or nil
        end
        others_are_absent = redis.acl_check_cmd('EXISTS', key) and call('EXISTS', unpack(others)) == 0
    end
    stored = not others_are_absent and call('GET', key)
end
