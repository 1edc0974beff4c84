-- Where the fields of a job's record begin. Numbers are big-endian, and times are in microseconds.
-- record.c has the same offsets, counted from 0.
--#defines STATE_AT, ATTEMPTS_AT, SIZE_AT, PRIORITY_AT, PUSH_TOKEN_AT, PUSHED_AT, STAMP_AT, TAIL_AT
--#defines TOKEN_AT, NO_LEASE, STAMP_SIZE, ORDER_AT, ORDER_SIZE
local STATE_AT = 1 -- 'r'eady, 'd'elayed, 'l'eased, 'w'aiting behind its order key, or 'x' for dead
-- The lease's token, or NO_LEASE. If a job's stamp was ahead of the clock when it became ready again, this
-- begins with the time at which it did.
local TOKEN_AT = 2
local ATTEMPTS_AT = 14
local SIZE_AT = 18 -- of the payload
local PRIORITY_AT = 22
local PUSH_TOKEN_AT = 23 -- tells a push that was sent again from another push of the same id; dashes if plain
local PUSHED_AT = 31
local STAMP_AT = 38 -- when the job became or becomes ready, or died
local TAIL_AT = 45 -- the extras, if it has any (see extras.lua); then a dead job's reason
local ORDER_AT, ORDER_SIZE = 47, 16 -- in the extras of a job that has an order key, its digest
local NO_LEASE = '------------'
local STAMP_SIZE = 7
