#!lua flags=allow-oom
--#repeatable
--#temporary
-- Looks a job up, and unless it has ended, marks it so that its end is published.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  the id
-- Reply    as in status.lua
--#include patterns/queue/includes/extras.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/look_up.lua
--#include patterns/queue/includes/record.lua
if found and not found:find('^[xf]') then
    local flags, order, more = extras_of(found)
    if bit.band(flags, WATCHED) == 0 then
        call('HSET', records, ARGV[1], found:sub(1, TAIL_AT - 1) .. pack_extras(flags + WATCHED, order, more))
    end
end
return { found or '', now }
