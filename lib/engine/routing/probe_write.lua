#!lua flags=allow-oom
-- Writes nothing. But as it is not flagged no-writes, a server that refuses or pauses writes does
-- the same to it.
--
-- Reply  1
return 1
