#include "services/redlock/vote.h"

#include "core/error.h"
#include "patterns/wrappers.h"

#include <stdlib.h>

/* How long a decided vote waits for the remaining servers, which may only be a little slower. */
enum { GRACE_MS = 10 };

/* The part of a vote that is on its caller's stack. */
typedef struct {
    pat__loop_call call;
    pat__quorum *quorum;
    const pat__vote_request *request;
    pat__votes *votes;
} caller;

/* The request to one server. */
typedef struct {
    struct vote *vote;
    pat_ticket ticket;
    pat_lease result;
} ballot;

/* Freed when every server's operation has completed, which can be after the caller has returned. */
typedef struct vote {
    caller *caller; /* NULL once the vote has ended and the caller may return. */
    size_t outstanding;
    pat__timer grace;
    ballot ballots[];
} vote;

static pat__engine *engine_at(const caller *waiting, size_t index) {
    return waiting->quorum->loop.loop.engines[index];
}

static void add_failure(pat__votes *votes, const pat_error *failure) {
    if (votes->failure.status == PAT_OK)
        votes->failure = *failure;
}

static bool is_decided(const caller *waiting) {
    const pat__votes *const votes = waiting->votes;
    const size_t count = waiting->quorum->count, majority = pat__majority(count);
    if (waiting->request->enough_answers > 0)
        return votes->yes + votes->no >= waiting->request->enough_answers;
    return votes->yes >= majority ||
           (votes->no > count - majority && votes->yes + votes->no >= majority);
}

/* Requests that have not been sent are cancelled, so that they do not arrive long afterwards. */
static void end_vote(vote *self) {
    caller *const waiting = self->caller;
    self->caller = NULL;
    pat__timer_stop(&self->grace);
    for (size_t i = 0; i < waiting->quorum->count; i++)
        pat_cancel(engine_at(waiting, i), self->ballots[i].ticket);
    if (self->outstanding == 0)
        free(self);
    pat__shared_loop_done(&waiting->quorum->loop, &waiting->call);
}

static void on_grace_over(pat__timer *timer) {
    end_vote(PAT__CONTAINER_OF(timer, vote, grace));
}

static void on_answer(const pat_error *outcome, void *arg) {
    const ballot *const answer = arg;
    vote *const self = answer->vote;
    const caller *const waiting = self->caller;
    self->outstanding--;
    if (!waiting) {
        if (self->outstanding == 0)
            free(self);
        return;
    }
    if (outcome->status != PAT_OK)
        add_failure(waiting->votes, outcome);
    else if (answer->result.held)
        waiting->votes->yes++;
    else
        waiting->votes->no++;
    if (self->outstanding == 0)
        end_vote(self);
    else if (is_decided(waiting) && !pat__timer_is_active(&self->grace))
        pat__engine_start_timer(engine_at(waiting, 0), &self->grace, GRACE_MS, on_grace_over);
}

static void start_vote(pat__loop_call *call) {
    caller *const waiting = PAT__CONTAINER_OF(call, caller, call);
    const pat__vote_request *const request = waiting->request;
    vote *const self = calloc(1, sizeof *self + waiting->quorum->count * sizeof(ballot));
    if (!self) {
        add_failure(waiting->votes, &pat__no_memory);
        pat__shared_loop_done(&waiting->quorum->loop, call);
        return;
    }
    self->caller = waiting;
    for (size_t i = 0; i < waiting->quorum->count; i++) {
        ballot *const one = &self->ballots[i];
        const pat_op op = request->build(request->arg, &one->result);
        one->vote = self;
        one->ticket = pat_start(engine_at(waiting, i), pat_with_timeout(op, request->timeout_ms),
                                on_answer, one);
        if (one->ticket == 0)
            add_failure(waiting->votes, &pat__no_memory);
        else
            self->outstanding++;
    }
    if (self->outstanding == 0)
        end_vote(self);
}

void pat__vote(pat__quorum *quorum, const pat__vote_request *request, pat__votes *votes) {
    caller me = {.call.start = start_vote, .quorum = quorum, .request = request, .votes = votes};
    *votes = (pat__votes){0};
    pat__shared_loop_call(&quorum->loop, &me.call, &votes->failure);
}
