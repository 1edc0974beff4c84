-- Statements that replace member's stored score, old or false, with new, and update element and size. On a
-- stamped board, time is that of the new stamp. They write everything, or raise an error first.
--#needs call, board, stamps, levels, size, require_once, stamp_value, member, element, old, new, time
do
--#if dense
    local adds_level = call('ZCOUNT', levels, new, new) == 0
    local drops_level = old and call('ZCOUNT', board, old, old) == 1
    if drops_level then
        require_once('ZREMRANGEBYSCORE', levels, '0', '0')
    end
--#end
--#if stamped
    local stamp, old_element = string.format('%016d', stamp_value(time)), element
    element = stamp .. member
    local moves = old and element ~= old_element
    require_once('HSET', stamps, '', '')
    if old then -- Also if the stamp happens to stay, so that the outcome does not depend on timing.
        require_once('ZREM', board, '')
    end
--#end

    -- Adding comes first: touching a key that has been emptied fails while its slot migrates.
    call('ZADD', board, new, element)
--#if stamped
    call('HSET', stamps, member, stamp)
    if moves then
        call('ZREM', board, old_element)
    end
--#end
--#if dense
    if adds_level then
        call('ZADD', levels, new, new)
    end
    if drops_level then
        call('ZREMRANGEBYSCORE', levels, old, old)
    end
--#end
    size = old and size or size + 1 -- luacheck: ignore 311
end
