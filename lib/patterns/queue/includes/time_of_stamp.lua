-- The time at which a new stamp was given out, from which delays count. Once the clock has stepped back,
-- stamps stay ahead of it to keep the jobs in order.
--#defines stamp_time
--#needs stamp, now
--#include patterns/queue/includes/stamps.lua
--#include patterns/queue/includes/state.lua
local stamp_time = first_free_stamp > now + MAX_LEAD and now + stamp - first_free_stamp or stamp
