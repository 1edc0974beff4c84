#!lua flags=allow-oom
-- Removes every job. The pause, the schedules and the count of the rate stay.
--
-- KEYS   see includes/key_names.lua
-- Reply  how many keys there were
--#include patterns/queue/includes/key_names.lua
return call('UNLINK', state, records, payloads, ready, delayed, leased, dead, waiting, heads,
    results, finished)
