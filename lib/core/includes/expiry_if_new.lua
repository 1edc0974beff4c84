-- A '+' in front of an expiry marks an adopted key. If that exists without an expiry, other code keeps it
-- for ever, so only a new key gets one. Inline this before the write, to turn `when` into a plain expiry.
--#needs key, when
if string.byte(when) == 43 then -- A plus sign.
    when = redis.call('PTTL', key) == -2 and string.sub(when, 2) or '0'
end
