--#defines grant
--#include core/includes/permission.lua
--#include patterns/lock/includes/permits.lua
require_command('PEXPIREAT', KEYS[1], '0')

-- Gives owner a lease that lasts until lease_end, which is text. The key lasts as long as its last lease.
local function grant(key, owner, lease_end, is_new_key)
    call('ZADD', key, 'GT', lease_end, owner)
    if is_new_key or call('PEXPIREAT', key, lease_end, 'GT') == 0 then
        call('PEXPIREAT', key, lease_end, 'NX')
    end
end
