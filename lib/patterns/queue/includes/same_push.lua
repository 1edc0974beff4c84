--#defines result_if_same_push, REPLACED_MARK
--#include patterns/queue/includes/record.lua
local REPLACED_MARK = '=' -- Begins the push token of a push that replaced a job.

-- If the push with this request wrote record when it was first sent, returns its reply then. Otherwise 0.
local function result_if_same_push(record, request)
    if record:sub(PUSH_TOKEN_AT + 1, PUSHED_AT - 1) ~= request:sub(PUSH_TOKEN_AT + 1, PUSHED_AT - 1) then
        return 0
    end
    return record:sub(PUSH_TOKEN_AT, PUSH_TOKEN_AT) == REPLACED_MARK and 2 or 1
end
