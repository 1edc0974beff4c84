-- A sliding window is a sorted set with an entry for each ms in which something was spent, scored by that time. An
-- ENTRY holds the time again, and the subject's running total before and after it, modulo 2^52. What is in use is
-- then the difference between two entries, however many lie between them.
--
-- An ENTRY also notes the time of the oldest entry that was live when it was written (0: unknown), and the total
-- before that one. So the newest entry alone usually tells what is in use.
--#defines ENTRY, ENTRY_SIZE, MAX_TICK, MAX_TRIMMED, MAX_SHIFTED
local ENTRY, ENTRY_SIZE = '>I6I7I7I6I7', 33
local MAX_TICK = 1000 -- The most ms between two checks that trim the set and renew its expiry.
local MAX_TRIMMED = 2000 -- The most expired entries that a check removes.
local MAX_SHIFTED = 256 -- The most entries that a refund rewrites.
