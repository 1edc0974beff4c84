-- Asking the ACL once is cheaper than asking whether each counter is new.
--#defines expire_command, expire_time, can_expire
--#inline core/includes/decode_expiry.lua
local can_expire = not expire_command or redis.acl_check_cmd(expire_command, KEYS[1], expire_time)
