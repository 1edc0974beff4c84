#!lua flags=no-writes
-- Runs only on a server that serves reads. A proxy might answer PING by itself.
--
-- Reply  1
return 1
