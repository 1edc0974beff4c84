-- Reads the state hash.
--
-- stamp  the latest stamp given out. A stamp is the time, raised where needed to make it unique, so
--        it orders the jobs of one priority
-- woken  present from a wake-up until a worker next waits. While it is, nobody needs waking. If it
--        is lost, one message too many is sent rather than one too few
-- guard  'heads' while that key must exist, so that its loss is noticed; 'repair' until a repair ends
-- scan   see step_back.lua, which alone reads it
--#defines state_fields, last_stamp, woken, guard, MAX_LEAD
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/lost_key.lua
local MAX_LEAD = 10000 -- If a stamp is further ahead of the time than this, the clock has stepped back.
local state_fields = call('HMGET', state, 'stamp', 'woken', 'guard')
local last_stamp, woken, guard = state_fields[1], state_fields[2], state_fields[3]
--#inline patterns/queue/includes/check_guard.lua
