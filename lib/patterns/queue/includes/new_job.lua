-- Works out what is stored for a pushed job: its record, and its score and member in ready, or in delayed
-- if it has a due time. request is its third argument, and pushed the time as in a record.
--#defines due, stamp_bytes, record, score, member
--#needs id, request, stamp, pushed, pack, sub
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/sets.lua
local due = #request >= PUSHED_AT
if due then
    --#inline patterns/queue/includes/time_of_stamp.lua
    due = stamp_time + sub(request, PUSHED_AT) * 1000
end
local stamp_bytes = pack('>I7', due or stamp)
local record = (due and sub(request, 1, PUSHED_AT - 1) or request) .. pushed .. stamp_bytes
local score = due and string.format('%d', due) or ready_score(string.byte(request, PRIORITY_AT))
local member = due and id or stamp_bytes .. id
