-- Wakes the operations that wait on a key's channel. A user without channel rights goes on.
local function wake(key)
    redis.pcall('SPUBLISH', key, '')
end
