-- The error of a queue that needs repair. core/server_error.c knows it by these words.
--#defines LOST_KEY
local LOST_KEY = 'BADDATA the keys of the queue disagree'
