-- One at a time, a subject's charges may need other commands than they do together. If the ACL forbids one of those,
-- this rewrites KEYS and ARGV so that each charge counts as a subject of its own, and so succeeds or fails as it would
-- alone. ARGV.keys_repeat is then set.
--#include patterns/ratelimit/includes/records.lua
if ARGV[2] and ARGV[2] ~= '0' then
    local allows, key = redis.acl_check_cmd, KEYS[1]
    --#if sliding_window
    local may_merge = allows('ZADD', key, '0', '') and allows('PEXPIRE', key, '0') and
        allows('ZCOUNT', key, '0', '0') and allows('ZREMRANGEBYRANK', key, '0', '0') and
        allows('ZRANGEBYSCORE', key, '0', '0') and allows('ZRANK', key, '') and allows('ZCARD', key)
    --#elseif fixed_window and not blocks
    local may_merge = allows('INCR', key) and allows('INCRBY', key, '1')
    --#elseif fixed_window or adopted_window
    local may_merge = true
    --#else
    local may_merge = allows('SETRANGE', key, '0', '')
    --#end
    --#if blocks or not sliding_window and not fixed_window
    may_merge = may_merge and allows('SET', key, '')
    --#end

    if not may_merge then
        local keys, args, merged = { unpack(KEYS) }, { unpack(ARGV) }, ARGV[2] + 0
        local owners = {} -- For each charge, its subject's number.
        --#if blocks
        local subjects = #keys / 2
        --#else
        local subjects = #keys
        --#end
        for subject = 1, subjects do
            local runs = subject <= merged and args[2 + subject] or
                struct.pack(RUN, args[2 + merged + subject] or args[#args], 1)
            for run_at = 1, #runs, RUN_SIZE do
                local cost, count = struct.unpack(RUN, runs, run_at)
                for _ = 1, count do
                    owners[#owners + 1] = subject
                    ARGV[2 + #owners] = string.format('%d', cost) -- luacheck: ignore
                end
            end
        end
        for charge, subject in ipairs(owners) do
            KEYS[charge] = keys[subject] -- luacheck: ignore
            --#if blocks
            KEYS[#owners + charge] = keys[subjects + subject] -- luacheck: ignore
            --#end
        end
        ARGV[2], ARGV.keys_repeat = '0', true -- luacheck: ignore
    end
end
