#!lua flags=allow-oom
-- KEYS: the subject's state
-- ARGV: a rule (see rule.lua), the amount, the check's receipt
-- Reply: 0
--#include patterns/ratelimit/algorithms.lua
local rule = read_rule(1)
rule.algorithm.refund(rule, KEYS[1], ARGV[7] + 0, ARGV[8] + 0)
return 0
