#!lua flags=no-writes
-- Looks a job up.
--
-- KEYS     see includes/key_names.lua
-- ARGV[1]  the id
-- Reply    its record, or its entry in results, or nothing; and the time in microseconds
--#include patterns/queue/includes/look_up.lua
return { found or '', now }
