/* The Redlock algorithm: a lock is held if a majority of the servers grant it within the lease. */
#include "patterns/redlock.h"

#include "core/clock.h"
#include "core/number.h"
#include "patterns/lock/lease.h"
#include "services/redlock/vote.h"

#include <stdlib.h>

enum { SHORTEST_TIMEOUT_MS = 100, LONGEST_TIMEOUT_MS = 1000 };

struct pat_redlock {
    pat_locks *locks;
    int64_t lease_ms, timeout_ms;
    size_t count;
    pat_client *servers[PAT_MAX_REDLOCK_SERVERS];
    pat__quorum *_Atomic quorum; /* NULL until the first call. */
};

/* The state of one call of acquire, extend or release. */
typedef struct {
    pat_redlock *redlock;
    pat_str resource;
    pat_lease lease;
    pat__quorum *quorum;
    bool owns_quorum;
    pat__votes votes;
    pat_error outcome;
    int cancel_state;
} redlock_call;

static bool is_same_server(const pat_client *a, const pat_client *b) {
    const pat__url *const one = &pat__client_config(a)->url;
    const pat__url *const other = &pat__client_config(b)->url;
    return pat__address_equal(one->seeds, other->seeds) && pat__equal(one->service, other->service);
}

static bool check_servers(const pat_redlock_options *options, pat_error *err) {
    const size_t count = options->servers ? options->server_count : 0;
    if (!pat__option_range("the number of servers", (int64_t)pat__min_size(count, INT64_MAX), 1,
                           PAT_MAX_REDLOCK_SERVERS, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!options->servers[i])
            return pat__error(err, PAT_EINVAL, "servers[%zu] is NULL", i);
        for (size_t j = 0; j < i; j++)
            if (is_same_server(options->servers[i], options->servers[j]))
                return pat__error(err, PAT_EINVAL,
                                  "servers %zu and %zu are the same; they must be independent", j,
                                  i);
    }
    return true;
}

pat_redlock *pat_redlock_new(const pat_redlock_options *options, pat_error *err) {
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err) || !check_servers(options, err) ||
        !pat__option_range("timeout_ms", options->timeout_ms, 0, PAT_MAX_DURATION_MS, err))
        return NULL;
    const pat_locks_options on_each = {.name = options->name,
                                       .lease_ms = options->lease_ms,
                                       .key_template = options->key_template};
    pat_locks *const locks = pat_locks_new(&on_each, err);
    pat_redlock *const redlock = locks ? calloc(1, sizeof *redlock) : NULL;
    if (!redlock) {
        if (locks)
            pat__out_of_memory(err);
        pat_locks_free(locks);
        return NULL;
    }
    redlock->locks = locks;
    redlock->lease_ms = pat__lease_handle_of(locks)->lease_ms;
    redlock->timeout_ms = pat__or_default(
        options->timeout_ms,
        pat__max(SHORTEST_TIMEOUT_MS, pat__min(redlock->lease_ms / 10, LONGEST_TIMEOUT_MS)));
    redlock->count = options->server_count;
    for (size_t i = 0; i < redlock->count; i++)
        redlock->servers[i] = options->servers[i];
    return redlock;
}

void pat_redlock_free(pat_redlock *redlock) {
    if (!redlock)
        return;
    pat__quorum *const quorum = redlock->quorum;
    if (quorum && !pat__quorum_inherited(quorum))
        pat__quorum_release(quorum);
    pat_locks_free(redlock->locks);
    free(redlock);
}

/* Gets the quorum on the first call in each process. It uses no mutex, because a forked child could
 * find that held. */
static pat__quorum *quorum_of(pat_redlock *redlock, pat_error *err) {
    pat__quorum *current = redlock->quorum;
    if (current && !pat__quorum_inherited(current))
        return current;
    pat__quorum *const own = pat__quorum_get(redlock->servers, redlock->count, err);
    if (!own || atomic_compare_exchange_strong(&redlock->quorum, &current, own))
        return own;
    pat__quorum_release(own);
    return current;
}

/* end_call() must follow, even if this fails. */
static bool begin_call(redlock_call *self, const pat_lease *lease) {
    /* A thread that is cancelled while it runs the loop or is in a queue would block the others. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &self->cancel_state);
    if (!self->redlock || !lease)
        return pat__error(&self->outcome, PAT_EINVAL, "%s is NULL",
                          lease ? "redlock" : "the lease");
    /* Inside on_event, this thread may be running the shared quorum's loop, or be ahead of this
     * call in one of its queues. */
    pat_redlock *const redlock = self->redlock;
    for (size_t i = 0; i < redlock->count; i++)
        self->owns_quorum |= pat__client_in_event(redlock->servers[i]);
    self->lease = *lease;
    self->quorum = self->owns_quorum
                       ? pat__quorum_new_unshared(redlock->servers, redlock->count, &self->outcome)
                       : quorum_of(redlock, &self->outcome);
    return self->quorum != NULL;
}

static pat_status end_call(redlock_call *self, pat_error *err) {
    if (self->owns_quorum && self->quorum)
        pat__quorum_release(self->quorum);
    pthread_setcancelstate(self->cancel_state, &self->cancel_state);
    if (err)
        *err = self->outcome;
    return self->outcome.status;
}

static pat_op acquire_op(const void *arg, pat_lease *result) {
    static const pat__op_kind kind = PAT__ACQUIRE_KIND("redlock_acquire", "redlock");
    const redlock_call *const self = arg;
    return pat__lease_acquire(&kind, pat__lease_handle_of(self->redlock->locks), self->resource,
                              self->lease.owner, 0, result);
}

static pat_op extend_op(const void *arg, pat_lease *result) {
    const redlock_call *const self = arg;
    *result = self->lease;
    return pat_lock_extend(self->redlock->locks, self->resource, result);
}

static pat_op release_op(const void *arg, pat_lease *result) {
    const redlock_call *const self = arg;
    return pat_lock_release(self->redlock->locks, self->resource, &self->lease, &result->held);
}

/* Returns whether a majority said yes. */
static bool ask_all(redlock_call *self, pat_op (*build)(const void *, pat_lease *),
                    size_t enough_answers) {
    const pat__vote_request request = {build, self, self->redlock->timeout_ms, enough_answers};
    pat__vote(self->quorum, &request, &self->votes);
    return self->votes.yes >= pat__majority(self->redlock->count);
}

static bool majority_answered(const redlock_call *self) {
    return self->votes.yes + self->votes.no >= pat__majority(self->redlock->count);
}

static void fail_without_quorum(redlock_call *self, pat_status status) {
    const pat__votes *const votes = &self->votes;
    if (votes->failure.status == PAT_EINVAL)
        self->outcome = votes->failure;
    else
        pat__error(&self->outcome, status,
                   "no quorum: %zu of %zu servers agreed and %zu refused; %s", votes->yes,
                   self->redlock->count, votes->no, votes->failure.message);
}

/* Each attempt has a new owner, so that a late release cannot undo a later grant. */
static void try_to_acquire(redlock_call *self) {
    const int64_t asked_ms = pat__monotonic_ms();
    if (!pat__new_owner(self->lease.owner, &self->outcome))
        return;
    pat__error_clear(&self->outcome);
    if (ask_all(self, acquire_op, 0))
        pat__lease_begin(&self->lease, self->redlock->lease_ms, asked_ms);
    if (self->lease.held)
        return;
    if (!majority_answered(self))
        fail_without_quorum(self, PAT_EUNAVAILABLE);
    /* The servers that did not answer the acquire are not waited for again. */
    ask_all(self, release_op, self->votes.yes + self->votes.no);
}

static pat_str name_of(const redlock_call *self) {
    return pat__lease_family(pat__lease_handle_of(self->redlock->locks));
}

/* An invalid resource has no queue. The operations report it. */
static bool has_valid_resource(const redlock_call *self) {
    return self->resource.len <= PAT_MAX_SUBJECT && (self->resource.ptr || self->resource.len == 0);
}

static bool check_not_interrupted(redlock_call *self) {
    for (size_t i = 0; i < self->redlock->count; i++)
        if (pat__client_interrupted(self->redlock->servers[i]))
            return pat__error(&self->outcome, PAT_ECANCELED, "the client was interrupted");
    return true;
}

/* Returns false if a client was interrupted. The first waiter notices that when it polls, and each
 * waiter that leaves wakes the next. */
static bool await_turn(redlock_call *self, pat__redlock_waiter *waiter, int64_t retry_at_ms,
                       int64_t deadline_ms) {
    if (!check_not_interrupted(self))
        return false;
    pat__redlock_queue_sleep(&self->quorum->waiters, waiter, retry_at_ms, deadline_ms);
    return check_not_interrupted(self);
}

static bool should_retry(const redlock_call *self, int64_t deadline_ms) {
    const pat_status status = self->outcome.status;
    return !self->lease.held && pat__monotonic_ms() < deadline_ms &&
           (status == PAT_OK || status == PAT_EUNAVAILABLE);
}

/* The delay is random, or processes that split the servers between them would do so again. */
static int64_t next_retry_ms(const redlock_call *self) {
    return pat__monotonic_ms() + 1 +
           (int64_t)(pat__hash(pat_cstr(self->lease.owner)) % PAT__REDLOCK_POLL_MS);
}

/* A waiter whose time runs out makes a last attempt even if it is not first, so that its outcome is
 * what the servers say. */
static void wait_to_acquire(redlock_call *self, int64_t wait_ms) {
    /* One more, because the clock counts whole milliseconds. */
    const int64_t deadline_ms = pat__monotonic_ms() + wait_ms + 1;
    pat__redlock_queues *const queues = &self->quorum->waiters;
    pat__redlock_waiter waiter;
    bool first;
    if (!pat__redlock_queue_join(queues, &waiter, name_of(self), self->resource, &first)) {
        pat__out_of_memory(&self->outcome);
        return;
    }
    bool trying = first || await_turn(self, &waiter, deadline_ms, deadline_ms);
    while (trying) {
        try_to_acquire(self);
        trying = should_retry(self, deadline_ms) &&
                 await_turn(self, &waiter, next_retry_ms(self), deadline_ms);
    }
    pat__redlock_queue_leave(queues, &waiter, self->lease.held);
}

pat_status pat_redlock_acquire(pat_redlock *redlock, pat_str resource, int64_t wait_ms,
                               pat_lease *out, pat_error *err) {
    redlock_call self = {.redlock = redlock, .resource = resource};
    if (out)
        *out = (pat_lease){0};
    if (begin_call(&self, out) &&
        pat__option_range("wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS, &self.outcome)) {
        if (wait_ms > 0 && has_valid_resource(&self))
            wait_to_acquire(&self, wait_ms);
        else
            try_to_acquire(&self);
    }
    if (out && self.lease.held)
        *out = self.lease;
    return end_call(&self, err);
}

/* A server that has restarted, or that missed the acquire, lacks the lock. Unless the holder takes
 * it there, restarts one by one would wear its majority away. The outcome does not matter. */
static void take_free_servers(redlock_call *self) {
    if (self->votes.yes < self->redlock->count)
        ask_all(self, acquire_op, 0);
}

pat_status pat_redlock_extend(pat_redlock *redlock, pat_str resource, pat_lease *lease,
                              pat_error *err) {
    redlock_call self = {.redlock = redlock, .resource = resource};
    const int64_t asked_ms = pat__monotonic_ms();
    if (begin_call(&self, lease)) {
        if (ask_all(&self, extend_op, 0)) {
            pat__lease_begin(lease, redlock->lease_ms, asked_ms);
            if (lease->held)
                take_free_servers(&self);
        } else if (self.votes.no > redlock->count - pat__majority(redlock->count)) {
            lease->held = false;
        } else {
            fail_without_quorum(&self, PAT_EUNAVAILABLE);
        }
        pat__lease_update_validity(lease);
    }
    return end_call(&self, err);
}

pat_status pat_redlock_release(pat_redlock *redlock, pat_str resource, const pat_lease *lease,
                               bool *was_held, pat_error *err) {
    redlock_call self = {.redlock = redlock, .resource = resource};
    const bool held = begin_call(&self, lease) && ask_all(&self, release_op, 0);
    if (self.quorum && !majority_answered(&self))
        fail_without_quorum(&self, PAT_EINDOUBT);
    if (self.votes.yes > 0)
        pat__redlock_queue_released(&self.quorum->waiters, name_of(&self), resource);
    if (was_held)
        *was_held = held;
    return end_call(&self, err);
}
