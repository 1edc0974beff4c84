#!lua flags=allow-oom
--#batch
-- Answers for leased jobs. One script serves all the answers, so that a worker's fuse.
-- KEYS: see keys.lua
-- ARGV: the lease in ms, most attempts, most dead jobs, the first and the longest back-off in ms; then
--       for each item its receipt (the lease's token and the id) and its answer: 'a'ck, 'e'xtend,
--       'g'ive back and a delay in ms, 'f'ail and a byte of jitter and a reason, 'r'eject and a reason
-- Reply: for each item 1 if its receipt was good, else 0
--#include patterns/queue/graves.lua
local ids, results, answered = {}, {}, {}
for i = 1, (#ARGV - 5) / 2 do
    ids[i] = ARGV[4 + 2 * i]:sub(13)
end

local function requeue(id, record, verb, answer)
    local priority, attempts, bytes, pushed, stamp = read('<ddddd', record, 22)
    local kind, delay, reason = 'r', 0, nil
    if verb == 'g' then
        attempts, delay = attempts - 1, answer:sub(2) * 1000
    elseif verb == 'r' or attempts >= tonumber(ARGV[2]) then
        kind, reason = 'x', answer:sub(verb == 'r' and 2 or 3)
    else
        local pause = math.min(ARGV[4] * 2 ^ math.min(attempts - 1, 60), tonumber(ARGV[5]))
        delay = math.floor(pause * 1000 * (1 - answer:byte(2) / 510))
    end
    if verb ~= 'g' or delay > 0 then
        stamp = next_stamp() + delay
    end
    put(id, record, delay > 0 and 'd' or kind, record:sub(2, 21), priority, attempts, bytes, pushed, stamp, reason)
end

for i, record in ipairs(call_all('HMGET', records, ids)) do
    local id, answer = ids[i], ARGV[5 + 2 * i]
    local held = record and record:byte() == 108 and record:sub(10, 21) .. id == ARGV[4 + 2 * i] and not answered[id]
    results[i] = held and 1 or 0
    if held and answer == 'e' then
        call('ZADD', leased, 'GT', format('%d', now + ARGV[1] * 1000), id)
    elseif held then
        answered[id] = true
        if answer == 'a' then
            erase(id, 'l')
        else
            requeue(id, record, answer:sub(1, 1), answer)
        end
    end
end
commit_and_bury(tonumber(ARGV[3]))
return results
