#!lua flags=no-writes
-- Shows that the server runs scripts with a shebang, and how wide its integers are.
--
-- Reply  the size of a C long in bytes, which is also the size of Lua's %d
return struct.size('l')
