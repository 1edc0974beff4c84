-- Applies a limit's algorithm to key. The algorithms are statements rather than functions, because the server defines
-- a script's functions anew on every call. Each has three steps:
--
--   1. It reads how much is in use. stored is the key's string, or false, for those that keep one.
--   2. It lets admit.lua decide how much is spent. In a refund, it takes off amount instead.
--   3. It stores the result with write(), and sets state to the STATE afterwards.
--#needs algorithm, call, key
--#if any_algorithm
if algorithm == 0 then
    --#inline patterns/ratelimit/includes/sliding_window.lua
else
    local stored = call('GET', key)
    if algorithm == 1 then
        --#inline patterns/ratelimit/includes/fixed_window.lua
    elseif algorithm == 2 then
        --#inline patterns/ratelimit/includes/sliding_counter.lua
    elseif algorithm == 3 then
        --#inline patterns/ratelimit/includes/token_bucket.lua
    else
        --#inline patterns/ratelimit/includes/adopted_window.lua
    end
end
--#elseif sliding_window and refund
--#inline patterns/ratelimit/includes/sliding_window_refund.lua
--#elseif sliding_window
--#inline patterns/ratelimit/includes/sliding_window.lua
--#elseif fixed_window
--#inline patterns/ratelimit/includes/fixed_window.lua
--#elseif adopted_window
--#inline patterns/ratelimit/includes/adopted_window.lua
--#elseif sliding_counter
--#inline patterns/ratelimit/includes/sliding_counter.lua
--#else
--#inline patterns/ratelimit/includes/token_bucket.lua
--#end
