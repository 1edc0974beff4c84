-- What precedes the writes of a push that adds jobs: the check of its permissions, and the padding of
-- the hashes that sets.lua explains. The real values of first_id then replace the padding.
--#needs first_id, added
--#include core/includes/permission.lua
--#include patterns/queue/includes/keys.lua
--#include patterns/queue/includes/sets.lua
require_command('ZADD', ready, '0', '')
if job_count < INDEX_FROM and job_count + added >= INDEX_FROM then
    local padding = string.rep('-', PADDING_SIZE)
    call('HSET', payloads, first_id, padding)
    call('HSET', records, first_id, padding)
end
