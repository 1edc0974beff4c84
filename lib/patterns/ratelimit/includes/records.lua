-- The binary records and constants that the scripts share with each other and with packed.h.
--#defines RULE, RULE_SIZE, HAS_BLOCKS_OFFSET, STATE, STATE_TAG, STATE_SIZE, RUN, RUN_SIZE
--#defines REFUSAL, REFUSAL_TAG, PLAIN_DENIAL, TIMED_BLOCK, TIMED_BLOCK_LENGTH
--#defines MAX_LAG, MAX_STEP, FOREVER, MIN_CLOCK_TTL, LATEST_EXPIRY, EXACT, NOT_A_LIMIT
--#defines WINDOW_IN_KEY, MAX_DEBT

-- A limiter's options: the caller's time in microseconds, capacity, window in ms, limit, for how many ms a denial
-- blocks, 1 if it has blocks, and algorithm. On the server's clock the time is -1, or for the shortcut of
-- spend_fixed_window.lua, minus the ms that the caller expects to be left of the window.
local RULE, RULE_SIZE, HAS_BLOCKS_OFFSET = '<dddddBB', 42, 40

-- If the caller has put the window in the key, the RULE's window is for how many ms a new counter lasts. The scripts
-- for fixed windows are then given this in place of the time.
local WINDOW_IN_KEY = 1

-- A tag and four numbers, which each algorithm describes. Token buckets and sliding counters store it too.
local STATE, STATE_TAG, STATE_SIZE = '<Bdddd', 3, 33

-- Consecutive charges of equal cost to one subject: the cost, and how many there are.
local RUN, RUN_SIZE = '<dB', 9

-- What became of a run: a tag; how many of its charges were admitted; for the others the time in ms at which one
-- would fit, 0 if the STATE tells, or -1 if it fits now; and for how many ms the subject is blocked.
local REFUSAL, REFUSAL_TAG = '<BBdd', 2
local PLAIN_DENIAL = '\2\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0' -- The REFUSAL whose three numbers are 0.

-- A REPORT on a subject is a REFUSAL for each run if any charge was refused, and then the STATE. A single charge is a
-- run of one.

-- A block is stored as the time in ms at which it ends, or as FOREVER. On the server's clock its length in ms follows,
-- so far behind the decimal point that the string still converts to the same number.
local TIMED_BLOCK, TIMED_BLOCK_LENGTH = '%d.000000%d', '%.000000(%d+)$'

local MAX_LAG = 256 -- In ms: see spend_fixed_window.lua.
-- In ms. If a stored time is further ahead of the server's clock than this, the clock has stepped back. A check then
-- moves what was stored to the present. After a smaller step, the subject just waits that much longer.
local MAX_STEP = 1000
local FOREVER = -1 -- As the length or the end of a block.
local MIN_CLOCK_TTL = 3600000 -- The caller's clock may be slower than the server's, so its keys last an hour.
local LATEST_EXPIRY = 12623040000000 -- 400 years, in ms.
local EXACT = 4503599627370496 -- 2^52. Whole numbers below it can be added without rounding.
local MAX_DEBT = 2000000000000000 -- The most that can be in use. Twice this is still EXACT.
local NOT_A_LIMIT = 'BADDATA it is not a rate limit'
