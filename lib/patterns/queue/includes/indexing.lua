-- The server keeps a small hash or sorted set as a listpack, which it scans for each lookup. With a few
-- hundred jobs that would be most of a script's cost. One long element makes the server convert the key
-- to an indexed encoding, which stays when the element is gone.
--#defines INDEX_FROM, PADDING_SIZE
local INDEX_FROM = 24 -- elements
local PADDING_SIZE = 129 -- longer than any id
