-- For wrk: asks for the path with each of 10,000 keys in turn.
local requests, sent = {}, 0

function init()
    for key = 1, 10000 do
        requests[key] = wrk.format(nil, wrk.path .. "?k=" .. key)
    end
end

function request()
    sent = sent + 1
    return requests[sent % #requests + 1]
end

function done(summary)
    local errors = summary.errors
    print(string.format("result %d %d %d", summary.requests, summary.duration,
        errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
