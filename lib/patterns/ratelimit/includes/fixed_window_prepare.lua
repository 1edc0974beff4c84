-- What fixed_window_increment.lua needs once for each call. It writes before it knows what else it will have to do, so
-- this raises NOPERM unless the ACL allows it to finish.
--#defines max_usual_count, window_end_text, cannot_create
--#needs capacity, clock, near_edge
local max_usual_count, window_end_text = near_edge and 0 or capacity -- luacheck: ignore
local cannot_create = not redis.acl_check_cmd('SET', KEYS[1], '0') -- A new counter would get no expiry.
if clock or near_edge or cannot_create then
    --#inline core/includes/permission.lua
    if cannot_create then
        require_command('DECRBY', KEYS[1], '0')
    end
    if clock then
        require_command('PEXPIRE', KEYS[1], '0')
        cannot_create = false
    elseif near_edge then
        require_command('PEXPIRETIME', KEYS[1])
    end
end
