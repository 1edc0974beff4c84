/* What the counter's files share: the handle, its keys and its bounds. */
#ifndef PAT__COUNTER_HANDLE_H
#define PAT__COUNTER_HANDLE_H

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
    bool guarded; /* An add must look before it writes. */
    int64_t idempotency_ms;
    pat_str adopted; /* The prefix of adopted keys, or empty. */
    size_t rule_count;
    pat__total_rule rules[];
};

/* A subject's two keys. */
typedef enum { PAT__COUNTER_KEY, PAT__TOTALS_KEY } pat__counter_part;

void pat__counter_key(pat__op *op, pat__counter_part part, int64_t period, pat_str subject);

/* Adds the key that remembers idempotency_key, in the slot of that key of subject. */
void pat__receipt_key(pat__op *op, pat__counter_part part, pat_str subject,
                      pat_str idempotency_key);
bool pat__check_idempotency_key(pat__op *op, pat_str idempotency_key);

/* Adds the arguments that guard.lua takes first. */
void pat__counter_guard_args(pat__op *op, const pat__period_time *moment, bool once);

/* Adds delta, and the furthest value to which it may be added. */
void pat__counter_delta_args(pat__op *op, int64_t delta, pat__range range);

/* Fails the operation for one of guard.lua's refusals, which concerns the counter or that total. */
void pat__counter_refuse(pat__op *op, pat_str reason, pat_str value, const pat_str *total);

/* Checks the arguments of an operation that sets a value. */
bool pat__counter_check_set(pat__op *op, int64_t value, pat__range range, int64_t ttl_ms);

/* Reads what GET or HMGET gave for a count. Returns whether it exists. */
bool pat__counter_read(pat__op *op, const redisReply *reply, int64_t *value);
void pat__counter_missing(pat__op *op, const pat_str *total);

/* An operation whose result is an array of the caller's, which may be NULL. */
typedef struct {
    pat__op op;
    void *array;
    size_t count, item_size;
} pat__array_op;

/* Like pat__op_ready(), for an operation whose kind has pat__array_end() as its end. */
pat_op pat__array_ready(void *op, void *array, size_t count, size_t item_size);
void pat__array_end(pat__op *op);

#endif
