/* What the counter's files share: the handle, its keys and its bounds. */
#ifndef PAT__COUNTER_HANDLE_H
#define PAT__COUNTER_HANDLE_H

#include "core/number.h"
#include "core/periodic.h"
#include "patterns/counter.h"

typedef struct {
    int64_t min, max;
} pat__range;

typedef struct {
    pat_str name;
    pat__range range;
} pat__total_rule;

struct pat_counter {
    pat__periodic periodic;
    pat__range range;
    bool must_exist;
    /* An add reads before it writes: for bounds, for must_exist, or to tell a new key from an
     * adopted one that holds 0 and must not get an expiry. */
    bool guarded;
    int shards;
    int64_t idempotency_ms;
    pat_str adopted; /* key_prefix, or empty. */
    size_t rule_count;
    pat__total_rule rules[];
};

/* A subject's two keys. */
typedef enum { PAT__COUNTER_KEY, PAT__TOTALS_KEY } pat__counter_part;

void pat__counter_key(pat__op *op, pat__counter_part part, int64_t period, pat_str subject);

/* Adds the key of idempotency_key's receipt, which is in the slot of subject's counter or totals.
 */
void pat__receipt_key(pat__op *op, pat__counter_part part, pat_str subject,
                      pat_str idempotency_key);

/* Fails the operation, and returns true, if reply is an error. A step gets one only for a call with
 * a receipt's key. */
bool pat__fail_on_receipt_error(pat__op *op, const redisReply *reply, const pat__script *script);

bool pat__check_idempotency_key(pat__op *op, pat_str idempotency_key);

/* Adds the arguments that add_guarded.lua and add_totals.lua share between their items. */
void pat__counter_guard_args(pat__op *op, pat__counter_part part, const pat__period_time *moment,
                             bool once);

/* The highest value to which delta may be added, or the lowest if delta is negative. */
pat_str pat__counter_furthest(pat__digits *digits, int64_t delta, pat__range range);

/* Fails the operation for a script's refusal. total names the total, or is NULL for a counter. */
void pat__counter_fail_refused(pat__op *op, pat_str reason, pat_str value, const pat_str *total);

/* Fails the operation because must_exist is set. total is as above. */
void pat__counter_fail_missing(pat__op *op, const pat_str *total);

/* Checks the arguments of an operation that sets a value. */
bool pat__counter_check_set(pat__op *op, int64_t value, pat__range range, int64_t ttl_ms);

/* Reads what GET or HMGET gave for a count. Returns whether it exists. */
bool pat__counter_read(pat__op *op, const redisReply *reply, int64_t *value);

/* An operation whose result is an array of the caller's, which may be NULL. */
typedef struct {
    pat__op op;
    void *array;
    size_t count, item_size;
} pat__array_op;

/* Like pat__op_ready(), but zeroes the array. The kind's end function must be pat__array_end(),
 * which zeroes it again after a failure. */
pat_op pat__array_ready(void *op, void *array, size_t count, size_t item_size);
void pat__array_end(pat__op *op);

#endif
