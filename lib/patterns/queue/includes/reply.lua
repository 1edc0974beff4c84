-- The reply of the scripts that return jobs: each job's id and record, then each job's payload, then a
-- number. It is flat, because a nested array costs the server about as much as a command.
--#defines jobs_reply
--#include patterns/queue/includes/call_all.lua
--#include patterns/queue/includes/key_names.lua

-- reply holds the id and record of each job in ids. This appends the rest, and returns it.
local function jobs_reply(reply, ids, number)
    local found, at = call_all('HMGET', payloads, ids), #reply
    for i = 1, #ids do
        reply[at + i] = found[i]
    end
    reply[at + #ids + 1] = number
    return reply
end
