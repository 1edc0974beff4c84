#!lua flags=allow-oom
--#batch
-- Everything that takes a receipt. It is one script so that all of a worker's calls can be fused.
--
-- KEYS          see includes/key_names.lua
-- ARGV[1]       see includes/settings.lua
-- ARGV[2i]      item i's id
-- ARGV[2i + 1]  its leased record up to ATTEMPTS_AT, and then its action:
--                   nothing                          acknowledge
--                   'c', a result                    acknowledge, and keep the result
--                   'e'                              extend
--                   'g', a delay in ms               give back
--                   'f', a byte of jitter, a reason  fail
--                   'r', a reason                    reject
-- Reply         for each item, 1 if its receipt was valid, else 0
--#include patterns/queue/includes/settle_items.lua
return settle_items(ARGV)
