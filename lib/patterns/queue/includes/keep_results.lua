-- Checks that results can be kept. keep_results() then keeps a list of { id, record, result }.
--#defines keep_results
--#needs now
--#include core/includes/permission.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/settings.lua
--#include patterns/queue/includes/trim_results.lua
local keep_results
do
    local expires = now + setting(KEEP_DONE_MS) * 1000
    local last_ms = string.format('%d', math.max(call('PEXPIRETIME', results), math.ceil(expires / 1000)))
    call('HLEN', results) -- These fail if a key is of another type.
    call('ZCARD', finished)
    require_command('ZRANGEBYSCORE', finished, '0', '0')
    require_command('ZADD', finished, '0', '')
    require_command('HSET', results, '', '')
    require_command('PEXPIREAT', results, '0')

    keep_results = function(jobs)
        local head, stamp = struct.pack('>c0I7c0', 'f', expires, '-----'), struct.pack('>I7', now)
        local score, entries, expiries = string.format('%d', expires), {}, {}
        for i, job in ipairs(jobs) do
            entries[2 * i - 1], expiries[2 * i - 1] = job[1], score
            entries[2 * i], expiries[2 * i] = head .. job[2]:sub(ATTEMPTS_AT, STAMP_AT - 1) .. stamp .. job[3], job[1]
        end
        remove_expired(now)
        call('HSET', results, unpack(entries))
        call('ZADD', finished, unpack(expiries))
        call('PEXPIREAT', results, last_ms)
        call('PEXPIREAT', finished, last_ms)
    end
end
