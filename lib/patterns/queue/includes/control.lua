-- The pause and the schedules. Each field of control has a member of ticks with the same name, so that the
-- loss of either key is noticed. Times here are in ms.
--
-- name         in control                           score in ticks
-- PAUSED       '1'                                  -1
-- HEADER name  a schedule's header: see ticks.h     its next tick; 0 until a worker has worked that out
-- DATA name    its payload                          its header's `since`, negated
--#defines PAUSED, HEADER, DATA, STEP_BACK_MS
local PAUSED, HEADER, DATA = 'paused', 's:', 'p:'
local STEP_BACK_MS = 1000 -- If a `since` is this far ahead of the time, the clock has stepped back.
