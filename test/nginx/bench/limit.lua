-- The baseline: lua-resty-redis calls the classic INCR and EXPIRE script, on a pooled connection.
local redis = require "nginx.redis"

local script = [[
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
return count
]]
local sha

return function(port, limit, window_seconds)
    local client = redis:new()
    client:set_timeout(2000)
    assert(client:connect("127.0.0.1", port))
    sha = sha or assert(client:script("load", script))
    local count = assert(client:evalsha(sha, 1, "lua:" .. ngx.var.arg_k, window_seconds))
    assert(client:set_keepalive(60000, 256))
    if count > limit then
        return ngx.exit(429)
    end
end
