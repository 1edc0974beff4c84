-- Functions that fail.
--#defines add_to_nothing, count_members

local function add_to_nothing()
    return ARGV[100] + 1 -- fault: fragment_lua, caught
end

local function count_members(key)
    return redis.call('SCARD', key) + 0 -- fault: fragment_command
end
