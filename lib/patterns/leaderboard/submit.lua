#!lua
--#batch
-- KEYS: see board.lua
-- ARGV: see board.lua; the most members or 0, the expiry (see expiry.lua); then for each item its
--       mode (see put.lua; in capitals if no standing is wanted), score and member
-- Reply: a standing for each item (see standing.lua)
--#include core/includes/batch.lua
--#include core/includes/expiry.lua
--#include patterns/leaderboard/put.lua
--#include patterns/leaderboard/standing.lua
--#include patterns/leaderboard/trim.lua
local count, most = (#ARGV - 5) / 3, tonumber(ARGV[4])
local reply = run_batch(count, nil, function(results, first)
    for i = first, count do
        local mode = ARGV[3 * i + 3]:lower()
        local wanted = mode == ARGV[3 * i + 3]
        local element, score = put(ARGV[3 * i + 5], mode, ARGV[3 * i + 4])
        local total = (wanted or most > 0) and trim(most) or 0
        local kept = wanted and (most == 0 or call('ZSCORE', board, element))
        results[i] = standing(total, element, kept and score)
    end
end)
-- A key of another type is not ours to expire.
if ARGV[5] ~= '0' and call('TYPE', board).ok == 'zset' then
    for _, key in ipairs(KEYS) do
        expire(key, ARGV[5])
    end
end
return reply
