-- Statements that find the standing of an element, whose stored score is false if it is not on the board.
--
-- In that case the standing is the board's size, as an integer. Otherwise it is a string of four packed
-- doubles: the size, how many members are ranked above, the rank and the score. On a stamped board the
-- member's stamp follows them.
--#defines standing
--#needs call, board, size, STAMP_SIZE, rank_command, count_better, rank_of, decayed_text, element, stored
local standing = size
if stored then
--#if ordinal
    local above = call(rank_command, board, element)
--#else
    local above = count_better(board, stored)
--#end
--#if dense
    local rank = rank_of(stored)
--#else
    local rank = above + 1
--#end
--#if decays
    standing = struct.pack('<dddd', size, above, rank, decayed_text(stored))
--#else
    standing = struct.pack('<dddd', size, above, rank, stored)
--#end
--#if stamped
    standing = standing .. string.sub(element, 1, STAMP_SIZE)
--#end
end
