-- Statements that remove an element from the board and its indexes. No key is touched after it may have
-- been emptied, which would fail while its slot migrates.
--#needs call, board, stamps, levels, STAMP_SIZE, element, stored
--#if dense
if call('ZCOUNT', board, stored, stored) == 1 then
    call('ZREMRANGEBYSCORE', levels, stored, stored)
end
--#end
call('ZREM', board, element)
--#if stamped
call('HDEL', stamps, string.sub(element, STAMP_SIZE + 1))
--#end
