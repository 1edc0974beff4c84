-- What fixed_window_increment.lua needs once for each call. It increments before it knows what else it will have to do,
-- so this raises NOPERM unless the ACL allows it to finish.
--
-- max_usual_count  a count above it needs more than the increment
-- window_end_text  the expiry of a new counter, once one has needed it
-- cannot_create    a new counter could not be given its expiry, so only existing ones may be incremented
--#defines max_usual_count, window_end_text, cannot_create
--#needs capacity, clock, near_edge
local max_usual_count, window_end_text = near_edge and 0 or capacity, false -- luacheck: ignore
local cannot_create = not redis.acl_check_cmd('SET', KEYS[1], '0')
if clock or near_edge or cannot_create then
    --#inline core/includes/permission.lua
    if cannot_create then
        require_command('DECRBY', KEYS[1], '0') -- To take a denied charge back.
    end
    if clock then
        require_command('PEXPIRE', KEYS[1], '0') -- It sets the expiry in place of SET.
        cannot_create = false
    elseif near_edge and not redis.acl_check_cmd('PEXPIRETIME', KEYS[1]) then
        require_command('PTTL', KEYS[1]) -- For fixed_window_expiry.lua.
    end
end
