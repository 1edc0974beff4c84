-- Finds the job whose id is ARGV[1]. found is its record, or its entry in results, or false.
--#defines now, found
--#include core/includes/time.lua
--#include patterns/queue/includes/key_names.lua
--#include patterns/queue/includes/results.lua
--#include patterns/queue/includes/state.lua
local now = server_us()
local found = call('HMGET', records, ARGV[1])[1] or unexpired(call('HMGET', results, ARGV[1])[1], now)
