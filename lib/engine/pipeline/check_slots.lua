#!lua flags=no-writes
-- Does nothing. A proxy that wants all keys of a call in one slot refuses it.
--
-- KEYS[1]  any key
-- KEYS[2]  a key in another slot
-- Reply    1
return 1
