/* patterns-cli lock: takes and renews the lock, while a guard watches over the command.
 *
 * It renews by itself, not with a keeper, because the guard needs each new deadline. */
#include "command.h"
#include "guard.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>

enum { RENEWALS_PER_LEASE = 3, RETRIES_PER_LEASE = 30 };

typedef struct {
    pat_client *db;
    const pat_locks *locks;
    pat_str resource;
    int64_t lease_ms, timeout_ms;
    pat_lease lease;
    pat_error failure; /* Of the latest renewal. */
    bool revoked;      /* The server said that the lease had ended. */
} holder;

/* For the signal handler, and changed only while it cannot run. */
static pat_client *waiting_client;
static guard running;
static volatile sig_atomic_t interrupted_by;

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    const int saved = errno;
    /* A terminal sends these to the whole group, so the command has them already. */
    const bool typed = (number == SIGINT || number == SIGQUIT) && info->si_code > 0;
    if (running.pid <= 0) {
        interrupted_by = number;
        pat_client_interrupt(waiting_client);
    } else if (!typed) {
        guard_signal(&running, number);
    }
    errno = saved;
}

/* Signals that were inherited as ignored, as under nohup, stay ignored. */
static void catch_signals(sigset_t *caught) {
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    const struct sigaction action = {.sa_sigaction = on_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    sigemptyset(caught);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++) {
        struct sigaction before;
        if (sigaction(passed_on[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(passed_on[i], &action, NULL);
            sigaddset(caught, passed_on[i]);
        }
    }
}

static void block_signals(sigset_t *before) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, before);
}

/* Renews the lease if that is due. Returns how long to wait before calling again. */
static int64_t renew(holder *self) {
    const int64_t period_ms = self->lease_ms / RENEWALS_PER_LEASE;
    const int64_t due_ms = pat_lease_left_ms(&self->lease) - (self->lease_ms - period_ms);
    if (due_ms > 0)
        return due_ms;

    const pat_op extend =
        pat_with_timeout(pat_lock_extend(self->locks, self->resource, &self->lease),
                         self->timeout_ms < period_ms ? self->timeout_ms : period_ms);
    if (pat_run(self->db, extend, &self->failure) == PAT_OK) {
        self->revoked = !self->lease.held;
        guard_renew(&running, &self->lease);
    }
    return self->lease_ms / RETRIES_PER_LEASE;
}

static guard_outcome renew_until_done(holder *self) {
    struct pollfd ended = {.fd = running.link, .events = POLLIN};
    int64_t pause_ms = 0;
    while (!self->revoked && poll(&ended, 1, pause_ms < INT_MAX ? (int)pause_ms : INT_MAX) <= 0)
        pause_ms = renew(self);
    return guard_finish(&running);
}

static pat_status release(holder *self, bool *was_held, pat_error *err) {
    return pat_run(self->db, pat_lock_release(self->locks, self->resource, &self->lease, was_held),
                   err);
}

static int conclude(holder *self, guard_outcome outcome) {
    /* Some of the command's processes may live on, so the lease is left to run out. */
    if (outcome.ending == GUARD_KILLED)
        return report_failure(EXIT_SYSTEM,
                              "the command's guard was killed, and the command with it");

    bool was_held;
    pat_error err;
    const pat_status released = release(self, &was_held, &err);
    if (outcome.ending == GUARD_STOPPED) {
        const char *why = self->failure.status != PAT_OK ? self->failure.message
                          : self->revoked                ? "the server no longer has this lease"
                                                         : "it was not renewed in time";
        return report_failure(EXIT_LOST, "the lock was lost, and the command stopped: %s", why);
    }
    if (released != PAT_OK)
        return report_failure(outcome.exit_code, "the lock is left to expire: %s", err.message);
    if (!was_held)
        return report_failure(EXIT_LOST, "the lock was lost before the command ended with %d",
                              outcome.exit_code);
    return outcome.exit_code;
}

static bool start_command(const holder *self, guard_plan *plan) {
    char fence[24];
    snprintf(fence, sizeof fence, "%" PRId64, self->lease.fence);
    plan->lease = self->lease;
    return setenv("PATTERNS_FENCE", fence, 1) == 0 && guard_start(&running, plan);
}

static int hold(holder *self, const request *asked) {
    guard_plan plan = {.program = asked->program,
                       .lease_ms = self->lease_ms,
                       .leave_children = asked->given & OPT(LEAVE_CHILDREN)};
    waiting_client = self->db;
    catch_signals(&plan.defaults);

    pat_error err;
    const pat_status status = pat_run(
        self->db, pat_lock_acquire(self->locks, self->resource, asked_wait_ms(asked), &self->lease),
        &err);

    block_signals(&plan.mask);
    if (!interrupted_by && self->lease.held && start_command(self, &plan)) {
        sigprocmask(SIG_SETMASK, &plan.mask, NULL);
        const guard_outcome outcome = renew_until_done(self);
        block_signals(NULL);
        return conclude(self, outcome);
    }

    const int cause = errno;
    if (self->lease.held || status == PAT_EINDOUBT)
        release(self, NULL, NULL);
    if (interrupted_by)
        return EXIT_SIGNALED + interrupted_by;
    if (status != PAT_OK)
        return report_error(&err);
    if (!self->lease.held)
        return report_failure(EXIT_BUSY, "the lock is held by another");
    return report_failure(EXIT_SYSTEM, "cannot start the command: %s", strerror(cause));
}

static int run_locked(pat_client *db, const request *asked) {
    const pat_locks_options shape = {.name = asked->operands[0],
                                     .lease_ms = asked->number[OPT_LEASE],
                                     .key_template = asked->text[OPT_KEY_TEMPLATE]};
    pat_error err;
    pat_locks *locks = pat_locks_new(&shape, &err);
    if (!locks)
        return report_error(&err);

    holder self = {.db = db,
                   .locks = locks,
                   .resource = pat_cstr(asked->operands[1]),
                   .lease_ms = shape.lease_ms,
                   .timeout_ms = asked->number[OPT_TIMEOUT]};
    const int code = hold(&self, asked);
    pat_locks_free(locks);
    return code;
}

const command lock_command = {
    .topic = "lock",
    .operands = "NAME RESOURCE [--] COMMAND [ARGUMENT...]",
    .min_operands = 2,
    .max_operands = 2,
    .runs_program = true,
    .accepts = OPT(LEASE) | OPT(WAIT) | OPT(LEAVE_CHILDREN) | OPT(KEY_TEMPLATE),
    .summary = "Run a command under a renewed lock",
    .details = "The command gets the fence in PATTERNS_FENCE, and the tool's signals. The exit\n"
               "code is the command's, or 75 if the lock stayed busy. If the lock cannot be kept,\n"
               "the command and all that it started are stopped, and the exit code is 79.",
    .run = run_locked,
};
