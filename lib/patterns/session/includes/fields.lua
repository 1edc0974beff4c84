-- The application's fields, and their size. A range of ARGV holds names and values in their stored
-- form (see record.lua), with no name twice.
--#defines field_size, growth_of, resized_record, too_large, write_fields

-- What a field counts towards SIZE, given the length of its stored value, which is 0 if it is absent.
local function field_size(field, length)
    local name_length = #field - 1
    local overhead = name_length < 10 and 2 or name_length < 100 and 3 or #tostring(name_length) + 1
    return length > overhead and length - overhead or 0
end

-- How much SIZE would grow if ARGV[first] to ARGV[last] were written.
local function growth_of(key, first, last)
    local growth = 0
    for i = first, last, 2 do
        local field = ARGV[i]
        growth = growth + field_size(field, #ARGV[i + 1]) - field_size(field, redis.call('HSTRLEN', key, field))
    end
    return growth
end

-- Takes the captures of RECORD_SIZE. Returns the new record, or false if it stays the same.
local function resized_record(head, size, growth)
    return growth ~= 0 and string.format('%s%d', head, math.max(0, size + growth))
end

-- Returns an error if a write would grow the session past max_bytes.
local function too_large(size, growth, max_bytes)
    return growth > 0 and size + growth > max_bytes + 0 and
        { err = 'RANGE the session would pass max_bytes, which is ' .. max_bytes }
end

-- Writes ARGV[first] to ARGV[last], and the record unless that is false. It passes 2,000 at a time,
-- because unpack fails near 8,000 values.
local function write_fields(key, first, last, record)
    for from = first, last, 2000 do
        local to = from + 1999 < last and from + 1999 or last
        if record and from == first then
            redis.call('HSET', key, 't', record, unpack(ARGV, from, to))
        else
            redis.call('HSET', key, unpack(ARGV, from, to))
        end
    end
end
