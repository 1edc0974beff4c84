#include "services/redlock/quorum.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/runners/client.h"
#include "patterns/lock/lease.h"
#include "patterns/wrappers.h"

#include <stdlib.h>
#include <uv.h>

enum { IDLE_QUORUMS = 32, SHORTEST_TIMEOUT_MS = 100, LONGEST_TIMEOUT_MS = 1000, RETRY_MS = 50 };

struct pat_redlock {
    pat_locks *locks;
    int64_t lease_ms, timeout_ms;
    size_t count;
    pat_client *servers[PAT_MAX_REDLOCK_SERVERS];
    pat__quorum *_Atomic idle[IDLE_QUORUMS]; /* No mutex, which a forked child could find held. */
};

typedef struct {
    pat_redlock *redlock;
    pat_str resource;
    pat_lease lease;
    pat__quorum *quorum;
    pat__votes votes;
    pat_error outcome;
} attempt;

static bool is_same_server(const pat_client *a, const pat_client *b) {
    const pat__url *const one = &pat__client_config(a)->url, *const other =
                                                                 &pat__client_config(b)->url;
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
    if (!PAT__OPTIONS_GIVEN(options, err) || !check_servers(options, err) ||
        !pat__option_range("timeout_ms", options->timeout_ms, 0, PAT_MAX_DURATION_MS, err))
        return NULL;
    pat_locks *const locks = pat_locks_new(
        &(pat_locks_options){.name = options->name, .lease_ms = options->lease_ms}, err);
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

static pat__quorum *take_idle_quorum(pat_redlock *redlock) {
    for (size_t i = 0; i < IDLE_QUORUMS; i++) {
        pat__quorum *const quorum = atomic_exchange(&redlock->idle[i], NULL);
        if (quorum && !pat__quorum_inherited(quorum))
            return quorum;
    }
    return NULL;
}

void pat_redlock_free(pat_redlock *redlock) {
    if (!redlock)
        return;
    for (pat__quorum *quorum; (quorum = take_idle_quorum(redlock)) != NULL;)
        pat__quorum_free(quorum);
    pat_locks_free(redlock->locks);
    free(redlock);
}

static bool begin(attempt *self, const pat_lease *lease) {
    pat_error *const err = &self->outcome;
    if (!self->redlock || !lease)
        return pat__error(err, PAT_EINVAL, "%s is NULL", lease ? "redlock" : "the lease");
    self->lease = *lease;
    self->quorum = take_idle_quorum(self->redlock);
    if (!self->quorum)
        self->quorum = pat__quorum_new(self->redlock->servers, self->redlock->count, err);
    return self->quorum != NULL;
}

static pat_status end(attempt *self, pat_error *err) {
    for (size_t i = 0; self->quorum && i < IDLE_QUORUMS; i++) {
        pat__quorum *vacant = NULL;
        if (atomic_compare_exchange_strong(&self->redlock->idle[i], &vacant, self->quorum))
            self->quorum = NULL;
    }
    if (self->quorum)
        pat__quorum_free(self->quorum);
    if (err)
        *err = self->outcome;
    return self->outcome.status;
}

static pat_op ask_acquire(const void *arg, pat_lease *ballot) {
    static const pat__op_kind kind = PAT__ACQUIRE_KIND("redlock_acquire", "redlock");
    const attempt *const self = arg;
    return pat__lease_acquire(&kind, pat__lease_handle_of(self->redlock->locks), self->resource,
                              self->lease.owner, 0, ballot);
}

static pat_op ask_extend(const void *arg, pat_lease *ballot) {
    const attempt *const self = arg;
    *ballot = self->lease;
    return pat_lock_extend(self->redlock->locks, self->resource, ballot);
}

static pat_op ask_release(const void *arg, pat_lease *ballot) {
    const attempt *const self = arg;
    return pat_lock_release(self->redlock->locks, self->resource, &self->lease, &ballot->held);
}

/* Returns whether a majority said yes. */
static bool ask_all(attempt *self, pat_op (*ask)(const void *, pat_lease *)) {
    pat__quorum_ask(self->quorum, &(pat__question){ask, self, self->redlock->timeout_ms, 0},
                    &self->votes);
    return self->votes.yes >= pat__majority(self->redlock->count);
}

static bool has_quorum(const attempt *self) {
    return self->votes.yes + self->votes.no >= pat__majority(self->redlock->count);
}

static void fail_for_quorum(attempt *self, pat_status status) {
    const pat__votes *const votes = &self->votes;
    if (votes->failure.status == PAT_EINVAL)
        self->outcome = votes->failure;
    else
        pat__error(&self->outcome, status,
                   "no quorum: %zu of %zu servers agreed and %zu refused; %s", votes->yes,
                   self->redlock->count, votes->no, votes->failure.message);
}

/* Each attempt has a new owner, so that a late release cannot undo a later grant. */
static void try_to_acquire(attempt *self) {
    const int64_t asked_ms = pat__monotonic_ms();
    if (!pat__new_owner(self->lease.owner, &self->outcome))
        return;
    pat__error_clear(&self->outcome);
    if (ask_all(self, ask_acquire))
        pat__lease_begin(&self->lease, self->redlock->lease_ms, asked_ms);
    if (self->lease.held)
        return;
    if (!has_quorum(self))
        fail_for_quorum(self, PAT_EUNAVAILABLE);
    const size_t answered = self->votes.yes + self->votes.no;
    pat__quorum_ask(self->quorum,
                    &(pat__question){ask_release, self, self->redlock->timeout_ms, answered},
                    &self->votes);
}

static bool pause_before_retry(attempt *self, int64_t deadline_ms) {
    const int64_t left_ms = deadline_ms - pat__monotonic_ms();
    const pat_status status = self->outcome.status;
    if (self->lease.held || left_ms <= 0 || (status != PAT_OK && status != PAT_EUNAVAILABLE))
        return false;
    for (size_t i = 0; i < self->redlock->count; i++)
        if (pat__client_interrupted(self->redlock->servers[i]))
            return pat__error(&self->outcome, PAT_ECANCELED, "the client was interrupted");
    /* At random, or rivals that split the servers between them would do so again. */
    uv_sleep((unsigned)pat__min(1 + (int64_t)(pat__hash(pat_cstr(self->lease.owner)) % RETRY_MS),
                                left_ms));
    return true;
}

pat_status pat_redlock_acquire(pat_redlock *redlock, pat_str resource, int64_t wait_ms,
                               pat_lease *out, pat_error *err) {
    attempt self = {.redlock = redlock, .resource = resource};
    if (out)
        *out = (pat_lease){0};
    if (pat__option_range("wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS, &self.outcome) &&
        begin(&self, out)) {
        const int64_t deadline_ms = pat__monotonic_ms() + wait_ms + (wait_ms > 0);
        do
            try_to_acquire(&self);
        while (pause_before_retry(&self, deadline_ms));
    }
    if (out && self.lease.held)
        *out = self.lease;
    return end(&self, err);
}

pat_status pat_redlock_extend(pat_redlock *redlock, pat_str resource, pat_lease *lease,
                              pat_error *err) {
    attempt self = {.redlock = redlock, .resource = resource};
    const int64_t asked_ms = pat__monotonic_ms();
    if (begin(&self, lease)) {
        if (ask_all(&self, ask_extend))
            pat__lease_begin(lease, redlock->lease_ms, asked_ms);
        else if (self.votes.no > redlock->count - pat__majority(redlock->count))
            lease->held = false;
        else
            fail_for_quorum(&self, PAT_EUNAVAILABLE);
        pat__lease_update_validity(lease);
    }
    return end(&self, err);
}

pat_status pat_redlock_release(pat_redlock *redlock, pat_str resource, const pat_lease *lease,
                               bool *was_held, pat_error *err) {
    attempt self = {.redlock = redlock, .resource = resource};
    const bool held = begin(&self, lease) && ask_all(&self, ask_release);
    if (self.quorum && !has_quorum(&self))
        fail_for_quorum(&self, PAT_EINDOUBT);
    if (was_held)
        *was_held = held;
    return end(&self, err);
}
