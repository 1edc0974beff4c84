-- Statements that add delta to member's score on a bare board. `+ 0` is a cheaper tonumber.
--#needs call, board, member, delta, sum, format_double
do
    local old = call('ZSCORE', board, member)
    call('ZADD', board, old and format_double(sum(old + 0, delta + 0)) or delta, member)
end
