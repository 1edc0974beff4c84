/* counter - exact 64-bit counts for each subject, for all time or by period.
 *
 * A subject has a counter, and apart from it any number of named totals. Operations work on the
 * handle's current period, or the one that it is pinned to; one that is no longer kept is
 * PAT_EINVAL. A change that would overflow or pass a bound is PAT_ERANGE, and changes nothing. */
#ifndef PATTERNS_COUNTER_H
#define PATTERNS_COUNTER_H

#include "core.h"

PAT_BEGIN_DECLS

/* The most totals that one operation names, or one handle declares. */
#define PAT_MAX_TOTALS 256

/* The range of a count, both ends included. Zeroed, it is all of int64_t. Only a move outwards is
 * refused, so a count that is outside, because the bounds have changed, can still come back. */
typedef struct {
    bool has_min, has_max;
    int64_t min, max;
} pat_bounds;

/* Declares a named total. */
typedef struct {
    const char *name;
    pat_bounds bounds; /* In place of the handle's, unless zeroed. */
} pat_total_rule;

/* A family of counters. Only name or key_template is required. */
typedef struct {
    const char *name;
    pat_period period;
    pat_clock clock; /* Chooses the period. ttl_ms and idempotency_ms follow the server's clock. */
    pat_zone zone;
    int64_t pinned_ms;    /* A time in the period to work on. 0 follows the clock. */
    int64_t keep_periods; /* The current one included. Default 40; PAT_OFF keeps all. */
    pat_bounds bounds;
    bool must_exist; /* Adding to or reading a counter or total that nobody created is PAT_EDATA. */
    int64_t idempotency_ms;       /* How long an idempotency key is remembered. Default 24 hours. */
    const pat_total_rule *totals; /* If there are any, other names of totals are PAT_EINVAL. */
    size_t total_count;
    const char *key_prefix; /* Adopts existing keys: this, then the subject. Not with a period. A
                               subject then has a counter or totals, not both. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            int shards; /* Puts the subjects in only this many cluster slots, so that adds can be
                           fused there. Part of the key. Not with key_prefix. Default: any slot. */
            /* Adopts existing keys, such as "user:<subject>:stats" or "views:<subject>:<%Y-%m-%d>".
             * name may then be NULL, and a subject has a counter or totals, not both. They get no
             * expiry unless keep_periods is set, and then only new ones. Not with key_prefix or
             * shards. See docs/migrating.md. */
            const char *key_template;
            uint64_t unused[13];
        };
    };
} pat_counter_options;

/* The outcome of an add with an idempotency key. */
typedef struct {
    int64_t value; /* Just after the add, whenever that was applied. */
    bool repeated; /* An earlier attempt had applied it, perhaps one whose reply was lost. */
    uint64_t reserved[4];
} pat_counter_receipt;

/* One period of a series. */
typedef struct {
    int64_t start_ms; /* The Unix time at which it begins. 0 for PAT_ALL_TIME. */
    int64_t value;
    uint64_t reserved[2];
} pat_counter_point;

/* A total's name, with its value or with a change to it. */
typedef struct {
    pat_str name;
    int64_t value;
} pat_total;

/* A subject's totals, in byte order of their names. Free it with pat_totals_clear(). */
typedef struct {
    const pat_total *totals;
    size_t count;
    uint64_t reserved[4];
} pat_totals;

typedef struct pat_counter pat_counter;

/* Makes a handle, copying all that options point to. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_counter *pat_counter_new(const pat_counter_options *options, pat_error *err);

/* Frees the handle, not the counts. NULL is ignored. */
void pat_counter_free(pat_counter *counter);

/* Adds delta, which may be negative, and gives the new value. A new counter starts from 0. After
 * PAT_EINDOUBT it may have been applied: use pat_counter_add_once() where that matters. */
PAT_MUST_USE pat_op pat_counter_add(const pat_counter *counter, pat_str subject, int64_t delta,
                                    int64_t *value);

/* Adds delta unless an add with this idempotency key, which must not be empty, was applied to
 * subject within idempotency_ms, in this period or another. So after any failure it is safe to run
 * again, and the library does that itself if a reply is lost. A refused add is not remembered. The
 * same key with another delta is PAT_EDATA. On a cluster it is PAT_EINVAL if key_template puts the
 * periods in different slots. */
PAT_MUST_USE pat_op pat_counter_add_once(const pat_counter *counter, pat_str subject, int64_t delta,
                                         pat_str idempotency_key, pat_counter_receipt *out);

/* Reads a counter. One that does not exist is 0. */
PAT_MUST_USE pat_op pat_counter_get(const pat_counter *counter, pat_str subject, int64_t *value);

/* Reads count counters into as many values, in one round trip. It is not a snapshot. */
PAT_MUST_USE pat_op pat_counter_get_many(const pat_counter *counter, const pat_str *subjects,
                                         size_t count, int64_t *values);

/* Reads the last `periods` periods into as many points: the oldest first, and the current or
 * pinned one last. must_exist refuses only a subject that has a counter in none of them. */
PAT_MUST_USE pat_op pat_counter_series(const pat_counter *counter, pat_str subject, int periods,
                                       pat_counter_point *points);

/* Creates or replaces a counter. It expires after ttl_ms, whatever is added meanwhile; with 0 it
 * expires as its period does, or never. A value outside the bounds is PAT_EINVAL. */
PAT_MUST_USE pat_op pat_counter_set(const pat_counter *counter, pat_str subject, int64_t value,
                                    int64_t ttl_ms);

/* The same, but a counter that exists is left as it is: for seeding from several processes. */
PAT_MUST_USE pat_op pat_counter_create(const pat_counter *counter, pat_str subject, int64_t value,
                                       int64_t ttl_ms, bool *created);

/* Deletes a counter. The subject's other periods, its totals and its idempotency keys stay. */
PAT_MUST_USE pat_op pat_counter_delete(const pat_counter *counter, pat_str subject, bool *existed);

/* Adds to count totals, each named once, and gives their new values in the same order. All are
 * changed or none is. */
PAT_MUST_USE pat_op pat_counter_add_totals(const pat_counter *counter, pat_str subject,
                                           const pat_total *deltas, size_t count, int64_t *values);

/* The same with an idempotency key, as for pat_counter_add_once(). A repeat must list the same
 * deltas in the same order, and gives the values that the first did. */
PAT_MUST_USE pat_op pat_counter_add_totals_once(const pat_counter *counter, pat_str subject,
                                                const pat_total *deltas, size_t count,
                                                pat_str idempotency_key, int64_t *values);

/* Creates or replaces count totals. All of subject's totals then expire after ttl_ms; with 0 their
 * expiry is left as it is. A value outside its bounds is PAT_EINVAL. */
PAT_MUST_USE pat_op pat_counter_set_totals(const pat_counter *counter, pat_str subject,
                                           const pat_total *totals, size_t count, int64_t ttl_ms);

/* Reads count totals into as many values, at one instant. One that does not exist is 0. */
PAT_MUST_USE pat_op pat_counter_get_totals(const pat_counter *counter, pat_str subject,
                                           const pat_str *names, size_t count, int64_t *values);

/* Reads all of subject's totals. More than PAT_MAX_BATCH is PAT_ERANGE: read those by name. */
PAT_MUST_USE pat_op pat_counter_list_totals(const pat_counter *counter, pat_str subject,
                                            pat_totals *out);

/* Deletes count totals, and tells how many existed. */
PAT_MUST_USE pat_op pat_counter_delete_totals(const pat_counter *counter, pat_str subject,
                                              const pat_str *names, size_t count, int64_t *deleted);

/* Frees what totals owns and zeroes it. Safe on a zeroed result and on NULL. */
void pat_totals_clear(pat_totals *totals);

PAT_END_DECLS
#endif
