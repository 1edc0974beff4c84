/* What the property test of merging needs from each pattern: handles, data, and random operations.
 *
 * A key whose name starts with "timed" holds times or random tokens, so only its type and expiry
 * are compared. Its family's probe() must read the rest. */
#ifndef MERGING_FAMILY_H
#define MERGING_FAMILY_H

#include "support/test.h"

enum { MAX_TIMES = 16 };

/* What a caller saw, in a form that can be compared between two runs. */
typedef struct {
    char text[2048];
    int64_t times_ms[MAX_TIMES]; /* These may differ by as much as the runs are apart. */
    size_t time_count;
} record;

void note(record *out, const char *format, ...) PRINTF_LIKE(2, 3);
void note_time(record *out, int64_t ms);

/* Notes a result, which may be zeroed, and frees what it owns. */
typedef void describe_fn(void *result, record *out);

describe_fn as_nothing, as_flag, as_number;

/* One operation of a run. */
typedef struct {
    const char *code;
    describe_fn *describe;
    void *result;
} call;

/* Yields the operation `expression`, in which `out` is a zeroed result of this type. */
#define CALL(self, type, describe_it, expression)             \
    __extension__({                                           \
        __typeof__(type) *const out = allocate(sizeof(type)); \
        *(self) = (call){#expression, describe_it, out};      \
        expression;                                           \
    })

typedef struct {
    const char *name;
    void (*open)(void);  /* Makes the handles. */
    void (*close)(void); /* Frees them. */
    void (*fill)(void);  /* Stores what draw() cannot, such as leases to release. May be NULL. */
    /* A random operation of one step, since one of several may be overtaken. It must depend only on
     * random and on fill(). */
    pat_op (*draw)(rng *random, call *self);
    /* The index-th operation that reads the final data, or a null one after the last. May be NULL.
     */
    pat_op (*probe)(size_t index, call *self);
} family;

extern const family limiters, counters, uniques, boards, sessions, locks, permits, queues, presence,
    membership, lists, streams;

/* Limiters of different rates share a bucket. A millisecond of refill at the highest rate moves its
 * times by up to this many at the lowest. */
enum { LOWEST_LIMIT = 12, HIGHEST_LIMIT = 200, BUCKET_DRIFT = HIGHEST_LIMIT / LOWEST_LIMIT + 1 };

/* The few subjects that all operations share. One ACL forbids the keys of the last. */
enum { SUBJECTS = 4 };
pat_str subject_at(size_t index);
pat_str any_subject(rng *random);

/* One of six members, fields or ids. */
pat_str any_member(rng *random);

#define PICK(random, array) ((array)[rng_between(random, 0, (int64_t)COUNT_OF(array) - 1)])

/* A clock that only the test moves, so that its handles store the same bytes in every run. */
extern fake_clock shared_time;
pat_clock shared_clock(void);

/* While it is set, draw() leaves out calls whose commands depend on how fast the run goes. */
extern bool needs_equal_commands;

#endif
