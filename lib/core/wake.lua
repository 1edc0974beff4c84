-- Wakes the operations that wait on a key's channel. A user without channel rights goes on, and gets false.
local function wake(key)
    return type(redis.pcall('SPUBLISH', key, '')) == 'number'
end
