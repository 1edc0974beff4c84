#!lua
--#fold
--#lone
-- Checks lists of limits, and spends from all limits of a list or from none. includes/records.lua describes the names
-- in capitals.
--
-- KEYS       for each list and limit: the subject's state, and then its block if the limit has blocks
-- ARGV[1]    a RULE for each limit
-- ARGV[1+i]  list i's costs, a double for each limit, from 0 to its capacity
-- Reply      for each list a string; then the server's time in microseconds, or 0 if no limit follows it
--
-- The string has a report for each limit: a REFUSAL if it refuses, then its STATE. A limit that has room reports its
-- STATE as if it had spent, whatever the others do. The lone variant appends the time as "SECONDS MICROSECONDS".
--#include patterns/ratelimit/includes/options.lua
--#set task check_all
--#set algorithm any_algorithm
--#set blocks true
--#set fused false
--#include patterns/ratelimit/includes/check_lists.lua
return reply
