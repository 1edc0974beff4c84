--#defines rank_command
--#include patterns/leaderboard/includes/board.lua
local rank_command = low and 'ZRANK' or 'ZREVRANK'
