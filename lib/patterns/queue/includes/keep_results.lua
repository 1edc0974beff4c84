-- Checks that results can be kept. keep_results() then takes a list with each job's id, record and
-- request, as in settle.lua.
--#defines keep_results
--#needs now
--#include core/includes/permission.lua
--#include patterns/queue/includes/hashes.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/sets.lua
--#include patterns/queue/includes/settings.lua
--#include patterns/queue/includes/trim_results.lua
local keep_results
do
    local expires = now + setting(KEEP_DONE_MS) * 1000
    local last_ms = string.format('%d', math.max(call('PEXPIRETIME', results), math.ceil(expires / 1000)))
    local result_count = call('HLEN', results) -- These fail if a key is of another type.
    local finished_count = call('ZCARD', finished)
    require_command('ZRANGEBYSCORE', finished, '0', '0')
    require_command('ZADD', finished, '0', '')
    require_command('HSET', results, '', '')
    require_command('PEXPIREAT', results, '0')

    keep_results = function(jobs)
        local head, stamp = struct.pack('>c0I7c0', 'f', expires, '-----'), struct.pack('>I7', now)
        local score, entries, expiries, at = string.format('%d', expires), {}, {}, 0
        for i = 1, #jobs, 3 do
            at = at + 2
            entries[at - 1], expiries[at - 1], expiries[at] = jobs[i], score, jobs[i]
            entries[at] = head .. jobs[i + 1]:sub(ATTEMPTS_AT, STAMP_AT - 1) .. stamp
                .. jobs[i + 2]:sub(ATTEMPTS_AT + 1)
        end
        remove_expired(now)
        add_to_hash(results, result_count, entries)
        add_to_set(finished, finished_count, expiries)
        call('PEXPIREAT', results, last_ms)
        call('PEXPIREAT', finished, last_ms)
    end
end
