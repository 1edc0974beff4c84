#!lua flags=allow-oom
--#repeatable
-- Does one bounded step of making the queue's keys agree again. Each pass scans one key, and mends what
-- that tells about the others. A step changes nothing in a sound queue, so workers may go on meanwhile.
-- A damaged queue stays closed until the last step, even if its counts agree before.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  see includes/settings.lua
-- ARGV[2]  the number of the pass, from 1
-- ARGV[3]  its cursor
-- Reply    the next pass, or 0 at the end, and its cursor; then how many jobs this step recovered, and how
--          many payloads, results and schedules it found to be gone
--#include core/includes/permission.lua
--#include core/includes/time.lua
--#include core/includes/wake.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/lost_key.lua
local now = server_us()
local found = { recovered = 0, payloads = 0, results = 0, schedules = 0 }
--#include patterns/queue/includes/repair_jobs.lua
--#include patterns/queue/includes/repair_rest.lua

local function jobs_agree()
    local count = call('ZCARD', ready) + call('ZCARD', delayed) + call('ZCARD', leased) + call('ZCARD', dead)
        + call('ZCARD', waiting)
    local record_count, payload_count = call('HLEN', records), call('HLEN', payloads)
    return record_count == count and payload_count == count
end

-- Everything is counted before the first write, which finds a key of another type.
local guard, head_count = call('HMGET', state, 'guard')[1], call('HLEN', heads)
local is_damaged = not jobs_agree() or head_count == 0 and (guard or call('ZCARD', waiting) > 0)
local results_agree = call('HLEN', results) == call('ZCARD', finished)
local schedules_agree = call('HLEN', control) == call('ZCARD', ticks)
for _, command in ipairs({ 'HSCAN', 'ZSCAN', 'ZREM', 'HDEL', 'HSTRLEN', 'HEXISTS', 'PEXPIREAT' }) do
    require_command(command, records, '0')
end
require_command('PEXPIRETIME', results)
for _, command in ipairs({ 'HSET', 'ZADD', 'ZRANGE', 'ZRANGEBYLEX' }) do
    require_command(command, records, '0', '0')
end

-- A scan of a key with large values takes small pages, and is left out if it can find nothing.
local passes = {
    { 'HSCAN', records, check_record },
    { 'ZSCAN', ready, member_checker('r') },
    { 'ZSCAN', delayed, member_checker('d') },
    { 'ZSCAN', leased, member_checker('l') },
    { 'ZSCAN', dead, member_checker('x') },
    { 'ZSCAN', waiting, member_checker('w') },
    { 'HSCAN', payloads, check_payload, is_large = true, skip = not is_damaged },
    { 'HSCAN', heads, check_head },
    { 'ZSCAN', waiting, check_line },
    { 'HSCAN', results, check_result, is_large = true, skip = results_agree },
    { 'ZSCAN', finished, check_expiry, skip = results_agree },
    { 'HSCAN', control, check_control_field, is_large = true },
    { 'ZSCAN', ticks, check_tick, skip = schedules_agree },
}

local number, cursor = tonumber(ARGV[2]), ARGV[3]
if is_damaged and guard ~= 'repair' then -- The damage is new, so any earlier passes have not seen it.
    number, cursor = 1, '0'
end
local pass = passes[number]
if not pass then
    if not jobs_agree() or not schedules_agree then
        error({ err = LOST_KEY .. ' again, since another was lost during the repair' })
    end
    if head_count > 0 then
        call('HSET', state, 'guard', 'heads')
    else
        call('HDEL', state, 'guard')
    end
    wake(channel)
    return { 0, '0', 0, 0, 0, 0 }
end

if is_damaged then
    call('HSET', state, 'guard', 'repair')
end
local page = pass.skip and { '0', {} } or call(pass[1], pass[2], cursor, 'COUNT', pass.is_large and '20' or '200')
for i = 1, #page[2], 2 do
    pass[3](page[2][i], page[2][i + 1])
end
return { page[1] == '0' and number + 1 or number, page[1], found.recovered, found.payloads, found.results,
    found.schedules }
