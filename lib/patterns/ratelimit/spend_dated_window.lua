#!lua
-- Checks one charge to a fixed window that its key names, and spends it if it fits. It needs no time, and replies as
-- spend_fused.lua does for one subject. includes/records.lua describes the names in capitals.
--
-- KEYS[1]  the subject's counter
-- ARGV[1]  the first three numbers of the RULE
-- ARGV[2]  the cost, from 1 to the capacity; absent means 1
-- Reply    the count, or -1 - count for a denial
--#include patterns/ratelimit/includes/options.lua
--#set task spend
--#set algorithm fixed_window
--#set blocks false
--#set fused true
--#set settles false
--#include patterns/ratelimit/includes/records.lua
do
    local call, key, total_text = redis.call, KEYS[1], ARGV[2] or '1'
    local now_us, capacity, window = struct.unpack('<ddd', ARGV[1])
    local total, clock, near_edge, window_start = total_text == '1' and 1 or total_text + 0, true, false, 0
    local format, runs, only_numbers = string.format, false, true -- luacheck: ignore only_numbers
    --#inline patterns/ratelimit/includes/fixed_window_prepare.lua
    --#inline patterns/ratelimit/includes/fixed_window_increment.lua
    return report
end
