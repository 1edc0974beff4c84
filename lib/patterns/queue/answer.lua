#!lua flags=allow-oom
--#batch
-- Answers for leased jobs. One script serves all the answers, so that a worker's fuse.
-- KEYS: see keys.lua
-- ARGV: the lease in ms, most attempts, most dead jobs, the first and the longest back-off in ms; then
--       for each item its id, and the first 13 bytes of its leased record followed by its answer: nothing
--       for an ack, 'e'xtend, 'g'ive back and a delay in ms, 'f'ail and a byte of jitter and a reason, or
--       'r'eject and a reason
-- Reply: for each item 1 if its receipt was good, else 0
--#include patterns/queue/graves.lua
local args, count, ids, answered = ARGV, (#ARGV - 5) / 2, {}, {}
for i = 1, count do
    ids[i] = args[4 + 2 * i]
end

local function requeue(id, record, verb, detail)
    local attempts = read('>I4', record, 14)
    local delay
    if verb == 'g' then
        attempts, delay = attempts - 1, detail * 1000
    elseif verb == 'r' or attempts >= tonumber(args[2]) then
        return move(id, record, 'x', attempts, next_stamp(), verb == 'r' and detail or sub(detail, 2))
    else
        local pause = math.min(args[4] * 2 ^ math.min(attempts - 1, 60), tonumber(args[5]))
        delay = math.floor(pause * 1000 * (1 - byte(detail) / 510))
    end
    move(id, record, delay > 0 and 'd' or 'r', attempts, (verb == 'f' or delay > 0) and next_stamp() + delay)
end

local results, unleased = call_all('HMGET', records, ids), list_of(removed, 'l')
for i = 1, count do
    local id, record, answer = ids[i], results[i], args[5 + 2 * i]
    local head = record and not answered[id] and sub(record, 1, 13)
    results[i] = 1
    if head == answer then
        answered[id], unleased[#unleased + 1], erased[#erased + 1] = true, id, id
    elseif head ~= sub(answer, 1, 13) then
        results[i] = 0
    elseif sub(answer, 14) == 'e' then
        call('ZADD', leased, 'GT', format('%d', now + args[1] * 1000), id)
    else
        answered[id] = true
        requeue(id, record, sub(answer, 14, 14), sub(answer, 15))
    end
end
commit_and_bury(tonumber(args[3]))
return results
