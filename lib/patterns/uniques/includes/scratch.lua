--#defines with_sketch
-- Runs work while the scratch key KEYS[1] holds the sketch ARGV[1], and removes it whatever happens.
local function with_sketch(work)
    local scratch = KEYS[1]
    if ARGV[1] ~= '' then
        redis.call('SET', scratch, ARGV[1], 'PX', '60000')
    end
    local ok, result = pcall(work, scratch)
    redis.call('DEL', scratch)
    return (ok or type(result) == 'table') and result or { err = result }
end
