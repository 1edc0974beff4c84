#!lua flags=allow-oom
-- Takes a member off a board that has an index.
--
-- KEYS, ARGV   begin as in includes/board.lua
-- ARGV[A + 1]  the member
-- Reply        1 if it was on the board, else 0
--#include core/includes/permission.lua
--#include patterns/leaderboard/includes/board.lua
--#include patterns/leaderboard/includes/size.lua
--#skip not stamped and not dense
local member = ARGV[BOARD_ARGS + 1]
--#inline patterns/leaderboard/includes/element.lua
local stored = element and call('ZSCORE', board, element)
if not stored then
    return 0
end
--#if dense
require_command('ZREM', board, '')
--#end
--#if stamped
require_command('HDEL', stamps, '')
--#end
--#inline patterns/leaderboard/includes/remove_element.lua
return 1
