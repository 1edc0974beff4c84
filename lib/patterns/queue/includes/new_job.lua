-- Works out what is stored for a pushed job, whose third argument is head.
--#defines score, due, stamp_bytes, record
--#needs head, stamp, pushed, pack, sub
--#include patterns/queue/includes/record.lua
--#include patterns/queue/includes/sets.lua
local score, due = '0', false -- In ready; and for a delayed job, the time.
if #head >= PUSHED_AT then
    score = ready_score(string.byte(head, PRIORITY_AT))
    due = sub(head, PUSHED_AT) ~= '0' and stamp + sub(head, PUSHED_AT) * 1000
    head = sub(head, 1, PUSHED_AT - 1)
end
local stamp_bytes = pack('>I7', due or stamp)
local record = head .. pushed .. stamp_bytes
