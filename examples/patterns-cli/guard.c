#include "guard.h"

#include "descendants.h"
#include "report.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The command gets SIGTERM with a quarter of the lease left, and SIGKILL with a tenth. */
enum { TERM_DIVISOR = 4, KILL_DIVISOR = 10, LEFTOVER_GRACE_MS = 2000 };

typedef struct {
    int signal_number; /* 0: a renewal. */
    pat_lease lease;
} message;

typedef struct {
    guard_plan plan; /* plan.lease is updated by each renewal. */
    int link;        /* -1 once the holder is gone. */
    pid_t command;   /* 0 once it has ended. */
    guard_outcome outcome;
} guard_state;

static int64_t monotonic_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static _Noreturn void exec_command(const guard_plan *plan) {
    die_with_parent();
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&plan->defaults, number) == 1)
            signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &plan->mask, NULL);
    execvp(plan->program[0], plan->program);
    const int cause = errno;
    _exit(report_failure(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
                         quoted(plan->program[0]).text, strerror(cause)));
}

/* Returns whether any process is left. */
static bool reap(guard_state *self) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid != self->command)
            continue;
        self->command = 0;
        self->outcome.exit_code =
            WIFSIGNALED(status) ? EXIT_SIGNALED + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return pid == 0;
}

static void read_messages(guard_state *self) {
    while (self->link >= 0) {
        message next;
        const ssize_t got = recv(self->link, &next, sizeof next, MSG_DONTWAIT);
        if (got < 0 && errno == EAGAIN)
            return;
        if (got != (ssize_t)sizeof next)
            self->link = -1;
        else if (next.signal_number == 0)
            self->plan.lease = next.lease;
        else if (self->command)
            kill(self->command, next.signal_number);
    }
}

static void wake(int signal_number) {
    (void)signal_number;
}

/* Waits for a message or for a child to end, or at most ms. */
static void await_event(guard_state *self, int64_t ms) {
    sigset_t mask;
    sigfillset(&mask);
    sigdelset(&mask, SIGCHLD);
    const struct timespec timeout = {(time_t)(ms / 1000), (long)(ms % 1000 * 1000000)};
    ppoll(&(struct pollfd){.fd = self->link, .events = POLLIN}, 1, &timeout, &mask);
    read_messages(self);
}

/* How long until only lease_ms / divisor of the lease is left. */
static int64_t ms_until(const guard_state *self, int divisor) {
    const pat_lease *lease = &self->plan.lease;
    return lease->held ? pat_lease_left_ms(lease) - self->plan.lease_ms / divisor : 0;
}

static void stop_all(guard_state *self, int64_t grace_ms) {
    const int64_t deadline = monotonic_ms() + grace_ms;
    if (grace_ms > 0 && reap(self)) {
        descendants_signal(SIGTERM);
        descendants_signal(SIGCONT);
    }
    while (reap(self)) {
        const int64_t grace_left = deadline - monotonic_ms(), safe = ms_until(self, KILL_DIVISOR);
        if (grace_left <= 0 || safe <= 0)
            break;
        await_event(self, grace_left < safe ? grace_left : safe);
    }
    if (self->command)
        kill(self->command, SIGKILL);
    descendants_kill();
}

static void watch_command(guard_state *self) {
    int64_t ms;
    while (reap(self) && self->command && self->link >= 0 &&
           (ms = ms_until(self, TERM_DIVISOR)) > 0)
        await_event(self, ms);

    if (self->command || ms_until(self, KILL_DIVISOR) <= 0) {
        self->outcome.ending = GUARD_STOPPED;
        stop_all(self, ms_until(self, KILL_DIVISOR));
    } else if (!self->plan.leave_children) {
        stop_all(self, LEFTOVER_GRACE_MS);
    }
}

static _Noreturn void run_guard(const guard_plan *plan, int link) {
    guard_state self = {.plan = *plan, .link = link};
    descendants_adopt();
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake}, NULL);

    if (ms_until(&self, TERM_DIVISOR) <= 0) {
        self.outcome.ending = GUARD_STOPPED;
    } else if ((self.command = fork()) < 0) {
        self.outcome.exit_code = report_failure(EXIT_SYSTEM, "cannot fork: %s", strerror(errno));
    } else if (self.command == 0) {
        exec_command(plan);
    } else {
        /* The command stays in the holder's group, and so keeps the terminal. The guard leaves,
         * so that it survives whatever suspends or kills that group. */
        setsid();
        watch_command(&self);
    }
    send(link, &self.outcome, sizeof self.outcome, MSG_NOSIGNAL);
    _exit(0);
}

bool guard_start(guard *started, const guard_plan *plan) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;

    signal(SIGCHLD, SIG_DFL); /* If it was inherited as ignored, waitpid() would fail. */
    /* Children inherited across an exec do not belong to the command, so if there are any, this
     * process must not kill its descendants. */
    siginfo_t child;
    const bool adopts = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0;
    if (adopts)
        descendants_adopt();

    const pid_t pid = fork();
    const int cause = errno;
    if (pid <= 0)
        close(ends[0]);
    if (pid == 0)
        run_guard(plan, ends[1]);
    close(ends[1]);
    *started = (guard){.pid = pid, .link = ends[0], .adopts = adopts};
    errno = cause;
    return pid > 0;
}

static void send_message(const guard *running, const message *next) {
    send(running->link, next, sizeof *next, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void guard_renew(const guard *running, const pat_lease *lease) {
    send_message(running, &(message){.lease = *lease});
}

void guard_signal(const guard *running, int signal_number) {
    send_message(running, &(message){.signal_number = signal_number});
}

guard_outcome guard_finish(const guard *running) {
    while (waitpid(running->pid, NULL, 0) < 0 && errno == EINTR)
        continue;

    /* If the guard left messages unread, the first recv() fails with ECONNRESET, and the second
     * gets its outcome. */
    guard_outcome outcome;
    ssize_t got = recv(running->link, &outcome, sizeof outcome, MSG_DONTWAIT);
    if (got < 0 && errno == ECONNRESET)
        got = recv(running->link, &outcome, sizeof outcome, MSG_DONTWAIT);
    if (got == (ssize_t)sizeof outcome)
        return outcome;
    if (running->adopts)
        descendants_kill();
    return (guard_outcome){.ending = GUARD_KILLED};
}
