#!lua flags=no-writes
-- Lists the sessions that a new one competes with for max_per_user.
--
-- KEYS[1]  the user's index
-- ARGV[1]  the new session's entry
-- ARGV[2]  1 to list nothing if there is a newer session, whose login will make room for both; else 0
-- Reply    the entries of the older sessions that have not expired
--#include core/includes/number.lua
--#include core/includes/time.lua
--#include patterns/session/includes/record.lua
local index, own, now_us = KEYS[1], ARGV[1], server_us()

-- A session that seems to come from the future is older: the clock has been set back since.
local function is_newer(entry)
    return entry > own and (tonumber(string.sub(entry, 1, HANDLE_LENGTH)) or 0) <= now_us
end

-- New sessions tend to expire last, so the search starts at that end, with pages that double.
local searched, size = 0, 4
while ARGV[2] == '1' do
    local page = redis.call('ZRANGE', index, int(-searched - size), int(-searched - 1))
    for _, entry in ipairs(page) do
        if is_newer(entry) then
            return {}
        end
    end
    if #page < size then
        break
    end
    searched, size = searched + size, size * 2
end

local older = {}
for _, entry in ipairs(redis.call('ZRANGEBYSCORE', index, int(math.floor(now_us / 1000)), '+inf')) do
    if entry ~= own and not is_newer(entry) then
        older[#older + 1] = entry
    end
end
return older
