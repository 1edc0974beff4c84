#!lua
--#batch
--#lone
-- Fails in the way that each item asks for. script_errors.c finds each line by its comment.
--
-- KEYS[i]  item i's key, which holds a string
-- ARGV[i]  item i's fault
-- Reply    for each item, 1 or an error
--#include scripts/includes/helpers.lua

-- The build drops these lines, so the ones below have other numbers on the server.
local SUCCESS = 1
local function never_called()
    return 0
end

local function run(key, fault)
    if fault == 'lua' then
        return #redis.call('GET', key).absent -- fault: lua
    elseif fault == 'command' then
        return redis.call('LPOP', key) -- fault: command
    elseif fault == 'long' then
        error(string.rep('long ', 100)) -- fault: long
    elseif fault == 'fragment_lua' then
        return add_to_nothing()
    elseif fault == 'fragment_command' then
        return count_members(key)
    elseif fault == 'caught' then
        return redis.error_reply('ERR ' .. select(2, pcall(add_to_nothing)))
    end
    --#inline scripts/includes/statements.lua
    return SUCCESS
end

--#if lone
return run(KEYS[1], ARGV[1])
--#else
local replies = {}
for i = 1, #KEYS do
    replies[i] = run(KEYS[i], ARGV[i])
end
return replies
--#end
