-- Stores a STATE from which nothing was spent, so that the waits in the reply hold. Its numbers are since, second and
-- third. It does not use write(), which a list skips if any of its limits refuses.
--#needs key, since, second, third, old_expiry, call, pack, format
--#include patterns/ratelimit/includes/records.lua
do
    --#inline patterns/ratelimit/includes/state_expiry.lua
    if expiry ~= old_expiry then
        call('SET', key, pack(STATE, STATE_TAG, since, second, third, expiry), 'PXAT', format('%d', expiry))
        old_expiry = expiry
    end
end
