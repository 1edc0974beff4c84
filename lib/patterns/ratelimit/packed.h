/* The binary records that the rate limit scripts take and return, which includes/records.lua
 * describes. One packed argument costs the server far less than several numbers in decimal. */
#ifndef PAT__PACKED_H
#define PAT__PACKED_H

#include "patterns/ratelimit/limiter.h"

enum {
    PAT__RULE_SIZE = 42,
    PAT__RUN_SIZE = 9,
    PAT__MAX_REPORT_SIZE = 18 + 33,
    PAT__MAX_LAG_MS = 256
};

typedef struct {
    int64_t numbers[4];
} pat__limit_state;

enum { PAT__FITS_NOW = -1 };

/* What became of a run of charges of equal cost. */
typedef struct {
    size_t admitted;    /* The first so many. The other members are about the rest. */
    int64_t fits_at_ms; /* 0 if the state tells, or PAT__FITS_NOW. */
    int64_t blocked_ms; /* -1 for ever. */
} pat__refusal;

/* What a script says about one charge. */
typedef struct {
    bool refused;
    pat__refusal refusal;
    pat__limit_state state;
} pat__report;

/* Each writes one record and returns its end. may_block lets a denial begin a block. */
char *pat__pack_number(char *to, int64_t number);
char *pat__pack_rule(char *to, const pat_ratelimit *limiter, int64_t now_ms, bool may_block);
char *pat__pack_run(char *to, int64_t cost, size_t count);
char *pat__pack_report(char *to, const pat__report *report);

/* Tells the scripts for fixed windows that the key names the window. */
void pat__pack_window_in_key(char *rule);

/* Adds the argument of the scripts that refund and settle. */
void pat__arg_adjustment(pat__op *op, const pat_ratelimit *limiter, int64_t now_ms, int64_t amount,
                         int64_t receipt);

/* Makes a packed rule ask for the shortcut of spend_fixed_window.lua. */
void pat__pack_expected_ttl(char *rule, int64_t ttl_ms);

/* Each takes one record off the front of packed, or returns false if no valid one is there. */
bool pat__has_refusal(pat_str packed);
bool pat__unpack_refusal(pat_str *packed, pat__refusal *refusal);
bool pat__unpack_state(pat_str *packed, pat__limit_state *state);

/* Reads a reply of count reports. *server_us is set to the time that ends it or came beside it, or
 * to 0. */
bool pat__unpack_reply(const pat__replies *replies, pat__report *reports, size_t count,
                       int64_t *server_us);

/* Turns the string of doubles that spend_fused.lua may give into an array of integers. Returns NULL
 * if memory is out. */
redisReply *pat__unpack_doubles(pat_str packed);

/* Reads the integer that spend_fused.lua may give as a fixed window's report. */
bool pat__unpack_count(const pat_ratelimit *limiter, int64_t now_ms, int64_t integer,
                       pat__report *report);

/* Reads the reply of that shortcut, and the server's time that follows from it. */
bool pat__unpack_shortcut(const pat_ratelimit *limiter, int64_t estimate_ms, int64_t integer,
                          pat__report *report, int64_t *server_us);

#endif
