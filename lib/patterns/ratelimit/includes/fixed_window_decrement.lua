-- Takes surplus_text off a fixed window's counter, which leaves count, with the first command that the ACL allows.
--#needs call, key, count, surplus_text
if type(redis.pcall('DECRBY', key, surplus_text)) == 'table' and
    type(redis.pcall('INCRBY', key, '-' .. surplus_text)) == 'table' then
    call('SET', key, string.format('%d', count), 'KEEPTTL')
end
