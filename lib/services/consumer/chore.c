#include "services/consumer/state.h"

#include "core/clock.h"
#include "engine/runners/engine.h"

bool pat__chore_due(pat_consumer *self, const pat__chore *chore) {
    if (chore->ticket != 0)
        return false;
    const int64_t wait_ms = chore->due_ms - pat__monotonic_ms();
    if (wait_ms > 0)
        pat__life_wake(&self->life, wait_ms);
    return wait_ms <= 0;
}

void pat__chore_start(pat_consumer *self, pat__chore *chore, pat_op *ops, size_t count,
                      pat_error *errs, pat_done_fn *done) {
    chore->ticket = pat__engine_start(self->life.engine, ops, count, errs, done, self);
    if (chore->ticket == 0)
        done(&pat__no_memory, self);
}

bool pat__chore_done(pat_consumer *self, pat__chore *chore, const pat_error *outcome) {
    chore->ticket = 0;
    chore->awaited = false;
    pat__life_wake(&self->life, 0);
    if (outcome->status == PAT_OK)
        chore->failures = 0;
    else if (outcome->status != PAT_ECANCELED)
        chore->due_ms =
            pat__monotonic_ms() + pat__engine_backoff_ms(self->life.engine, chore->failures++);
    return outcome->status == PAT_OK;
}
