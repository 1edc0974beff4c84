-- Takes surplus_text off a fixed window's counter, which leaves count. The ACL must allow DECRBY or SET.
--#needs call, key, count, surplus_text
if type(redis.pcall('DECRBY', key, surplus_text)) == 'table' then
    call('SET', key, string.format('%d', count), 'KEEPTTL')
end
