#!lua flags=allow-oom
-- KEYS: see keys.lua
-- ARGV: most jobs, the lease in ms, its token, most attempts, most dead jobs, '1' if the caller waits
-- Reply: with no jobs, the ms until one may be due or -1; then ids, records and payloads
--#include patterns/queue/graves.lua
--#include patterns/queue/jobs.lua
local most, now_text = tonumber(ARGV[1]), format('%d', now)

local function make_due_jobs_ready(key)
    local ids = call('ZRANGEBYSCORE', key, '-inf', now_text, 'LIMIT', 0, math.max(most, 500))
    for i, record in ipairs(call_all('HMGET', records, ids)) do
        local attempts = read('>I4', record, 14)
        if key == leased and attempts >= tonumber(ARGV[4]) then
            move(ids[i], record, 'x', attempts, next_stamp(), 'its lease ended without an answer')
        else
            move(ids[i], record, 'r', attempts)
        end
    end
end

if size.leased > 0 then
    make_due_jobs_ready(leased)
end
if size.delayed > 0 then
    make_due_jobs_ready(delayed)
end
awakens = false -- Those who wait were told when these would be due.
commit_and_bury(tonumber(ARGV[5]))

local ids = call('ZRANGE', ready, 0, most - 1)
if #ids == 0 then
    local due = math.huge
    for _, key in ipairs({ delayed, leased }) do
        due = math.min(due, tonumber(call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]) or due)
    end
    if ARGV[6] == '1' and woken then
        call('HDEL', state, 'woken')
    end
    return { due == math.huge and -1 or math.max(math.ceil((due - now) / 1000), 0), {}, {}, {} }
end

for i = 1, #ids do
    ids[i] = sub(ids[i], 8)
end
local heads, leases, ends = {}, list_of(added, 'l'), format('%d', now + ARGV[2] * 1000)
local found = records_that_fit(ids, function(record, attempts)
    heads[attempts] = heads[attempts] or 'l' .. ARGV[3] .. pack('>I4', math.min(attempts + 1, 2 ^ 31 - 1))
    return heads[attempts] .. sub(record, 18)
end)
for i = 1, #ids do
    written[2 * i - 1], written[2 * i], leases[2 * i - 1], leases[2 * i] = ids[i], found[i], ends, ids[i]
end
call('ZREMRANGEBYRANK', ready, 0, #ids - 1)
-- The server searches a small sorted set from end to end at each change, which would be a third of this
-- script's cost. An element that is longer than any id makes it build an index.
local padding = #ids >= 24 and size.leased < 128 and string.rep('-', 129)
if padding then
    call('ZADD', leased, ends, padding)
end
commit()
if padding then
    call('ZREM', leased, padding)
end
return { 0, ids, found, call_all('HMGET', payloads, ids) }
