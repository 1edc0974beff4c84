-- Sets oldest to a sliding window's oldest live entry, unless it is set already. There must be one.
--#needs key, oldest, now, window, call, format
oldest = oldest or call('ZRANGEBYSCORE', key, '(' .. format('%d', now - window), '+inf', 'LIMIT', '0', '1')[1]
