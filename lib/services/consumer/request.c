/* A consumer's requests to the server, with back-off after a failure. */
#include "services/consumer/state.h"

#include "core/clock.h"

bool pat__consumer_request_due(pat_consumer *self, const pat__consumer_request *request) {
    if (request->ticket != 0)
        return false;
    const int64_t wait_ms = request->due_ms - pat__monotonic_ms();
    if (wait_ms > 0)
        pat__service_wake(&self->service, wait_ms);
    return wait_ms <= 0;
}

void pat__consumer_request_start(pat_consumer *self, pat__consumer_request *request, pat_op *ops,
                                 size_t count, pat_error *errs, pat_done_fn *done) {
    request->started_us = pat__monotonic_us();
    request->ticket = pat__engine_start(self->service.engine, ops, count, errs, done, self);
    if (request->ticket == 0)
        done(&pat__no_memory, self);
}

bool pat__consumer_request_done(pat_consumer *self, pat__consumer_request *request,
                                const pat_error *outcome) {
    request->ticket = 0;
    request->blocks_handlers = false;
    pat__service_wake(&self->service, 0);
    if (outcome->status == PAT_OK) {
        request->failures = 0;
        pat__pace_note_round_trip(&self->pace, pat__monotonic_us() - request->started_us);
    } else if (outcome->status != PAT_ECANCELED) {
        request->due_ms =
            pat__monotonic_ms() + pat__engine_backoff_ms(self->service.engine, request->failures++);
    }
    return outcome->status == PAT_OK;
}
