/* A process between the holder of a lock and its command, which stops the command in time.
 *
 * The holder sends it the lease after each renewal. It needs nothing else, so it can stop the
 * command even when the holder is stuck on the network, suspended or killed. */
#ifndef CLI_GUARD_H
#define CLI_GUARD_H

#include <patterns.h>
#include <signal.h>
#include <sys/types.h>

typedef struct {
    char **program;
    pat_lease lease;
    int64_t lease_ms;
    bool leave_children;
    sigset_t mask;     /* The command's signal mask. */
    sigset_t defaults; /* Signals that the holder catches, and the command must not. */
} guard_plan;

typedef struct {
    pid_t pid;
    int link;    /* Becomes readable when the guard has ended. */
    bool adopts; /* The holder inherits the command's processes if the guard is killed. */
} guard;

typedef enum {
    GUARD_FINISHED, /* The command ended by itself. */
    GUARD_STOPPED,  /* It was stopped, as the lease was lost or running out. */
    GUARD_KILLED    /* The guard itself was killed. */
} guard_ending;

typedef struct {
    guard_ending ending;
    int exit_code; /* The command's exit code, as a shell reports it. */
} guard_outcome;

/* Starts the guard and the command. Call it with all signals blocked. On failure errno is set. */
bool guard_start(guard *started, const guard_plan *plan);

/* Passes on the outcome of a renewal. If the lease is not held, the guard kills the command at
 * once. */
void guard_renew(const guard *running, const pat_lease *lease);

/* Asks the guard to send the command a signal. Safe in a signal handler. */
void guard_signal(const guard *running, int signal_number);

/* Waits for the guard to end. */
guard_outcome guard_finish(const guard *running);

#endif
