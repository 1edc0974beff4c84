-- Statements that look up a member's element. On a stamped board it is false if the member is absent.
--#defines element
--#needs call, stamps, member
--#if stamped
local element = call('HGET', stamps, member)
element = element and element .. member
--#else
local element = member
--#end
