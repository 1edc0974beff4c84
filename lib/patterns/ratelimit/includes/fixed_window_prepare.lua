-- What fixed_window_increment.lua needs once for each call. It writes before it knows what else it will have to do, so
-- this raises NOPERM unless the ACL allows it to finish.
--#defines max_usual_count, window_end_text
--#needs capacity, clock, near_edge
local max_usual_count, window_end_text = near_edge and 0 or capacity -- luacheck: ignore
if clock or near_edge or not redis.acl_check_cmd('SET', KEYS[1], '0') then
    --#inline core/includes/permission.lua
    require_command(clock and not redis.acl_check_cmd('SET', KEYS[1], '0') and 'DECRBY' or 'SET', KEYS[1], '0')
    if clock then
        require_command('PEXPIRE', KEYS[1], '0')
    elseif near_edge then
        require_command('PEXPIRETIME', KEYS[1])
    end
end
