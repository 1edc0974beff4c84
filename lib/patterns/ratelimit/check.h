/* What the operations that give verdicts share. Each checks a list of charges, mostly of one. */
#ifndef PAT__RATELIMIT_CHECK_H
#define PAT__RATELIMIT_CHECK_H

#include "patterns/ratelimit/fallback.h"
#include "patterns/ratelimit/spend.h"

typedef struct {
    const pat_ratelimit *limiter;
    int64_t cost;
    pat__moment moment;
    pat__subject_id id; /* Set only if the limiter has a deny cache or a fallback. */
    int64_t asked_ms;   /* When the operation was built, on the cache's clock, if it uses that. */
} pat__charge;

/* A check alone begins blocks and stores denials. A wait does not read them either, since a cached
 * wait can be longer than needed. */
typedef enum { PAT__CHECK, PAT__PEEK, PAT__WAIT } pat__check_purpose;

typedef struct {
    pat__spend_op base;
    pat__check_purpose purpose;
    size_t count;
    pat__charge *charges;
    pat_verdict *cached; /* What the deny cache said of the charge at cached_at. */
    size_t cached_at;
    bool spends;               /* Otherwise it only looks. */
    const pat__script *script; /* Set if the step gets its errors. */
    pat__charge only;
} pat__check_op;

static inline bool pat__is_several(const pat__check_op *self) {
    return self->charges != &self->only;
}

static inline pat_verdict *pat__verdicts_of(const pat__check_op *self) {
    return pat__is_several(self) ? ((pat_verdicts *)self->base.op.out)->each : self->base.op.out;
}

static inline bool pat__can_never_fit(const pat__charge *one) {
    return one->limiter->capacity != PAT_OFF && one->cost > one->limiter->capacity;
}

static inline bool pat__is_hopeless(const pat__charge *one) {
    return pat__can_never_fit(one) || one->limiter->capacity == 0;
}

static inline pat__local_count pat__local_count_of(const pat__charge *one) {
    return (pat__local_count){one->limiter, one->id, one->moment.now_ms};
}

/* Checks a charge's arguments, and makes it the only one. Returns false if the operation failed. */
bool pat__check_begin(pat__check_op *self, const pat_charge *given);

/* Adds the command, if one is needed. */
void pat__check_ask(pat__check_op *self, const pat_charge *given);

/* For a command that may name an adopted key beside others: its error goes to the step. */
void pat__check_expect_slot_error(pat__check_op *self);

/* Fills in the result from the reply to that command, or without one. */
pat__step_fn pat__check_read;

/* Completes the verdicts, and a list's summary. */
void pat__check_sum_up(pat__check_op *self);

/* If the operation met an outage and its limiters have a policy for that, it succeeds with their
 * verdicts. Returns whether it did. */
bool pat__check_survive_outage(pat__check_op *self);

/* The end function: the same, and it releases a list's limiters. */
void pat__check_end(pat__op *op);

#endif
