-- Reads the state hash.
--
-- stamp  the latest stamp given out. A stamp is the time, raised where needed to make it unique, so
--        it orders the jobs of one priority
-- woken  present from a wake-up until a worker next waits. While it is, nobody needs waking. If it
--        is lost, one message too many is sent rather than one too few
-- scan   see step_back.lua, which alone reads it
--#defines last_stamp, woken, MAX_LEAD
--#include patterns/queue/includes/keys.lua
local MAX_LEAD = 10000 -- If a stamp is further ahead of the time than this, the clock has stepped back.
local last_stamp, woken = unpack(call('HMGET', state, 'stamp', 'woken'))
