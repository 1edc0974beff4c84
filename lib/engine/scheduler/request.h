/* A request is one call of pat_start_all(): it has a ticket and a callback. Each of its operations
 * is run by a task. */
#ifndef PAT__REQUEST_H
#define PAT__REQUEST_H

#include "engine/runners/engine.h"

typedef struct pat__request pat__request;

typedef struct {
    pat__request *request;
    pat__op *op;       /* NULL once it has completed. */
    pat_status status; /* How it ended. */
    pat__timer timer;
    size_t unresolved; /* Commands of this step that have neither a reply nor a failure. */
    bool waiting, signalled;
    pat__listener *listener;
    pat_error *shortfall; /* Why its writes are less durable than promised. */
} pat__task;

struct pat__request {
    pat__link link;
    pat__engine *engine;
    pat_ticket ticket;
    pat_done_fn *done;
    void *arg;
    pat_error *errs;
    pat__status_summary summary;
    char *message; /* Of the failure that speaks for the request. */
    bool cancelled, errand;
    size_t count, running;
    pat__task tasks[];
};

/* Runs an operation of the engine's own: the backlog neither limits nor counts it. */
void pat__request_errand(pat__engine *engine, pat_op op);

void pat__request_cancel(pat__engine *engine, pat_ticket ticket);
void pat__requests_cancel_all(pat__engine *engine);

/* While it is set, operations end where they would wait. */
void pat__requests_interrupt(pat__engine *engine, bool interrupted);

/* Runs the callbacks of completed requests. */
void pat__requests_deliver(pat__engine *engine);

/* Records how a task ended. outcome is NULL for success. */
void pat__request_task_done(pat__task *task, const pat_error *outcome);

void pat__task_start(pat__task *task, int64_t now);

/* Ends the task if it was cancelled or interrupted and can stop here. Returns whether it did. */
bool pat__task_try_to_stop(pat__task *task);

/* The task that runs a command's operation, or NULL if it has given up on it. */
static inline pat__task *pat__task_of(const pat__command *command) {
    return command->op->runner;
}

/* How long an operation may take, apart from its own waiting. */
int64_t pat__timeout_of(const pat__engine *engine, const pat__op *op);

/* Says that a command has its reply, or has failed its operation. The operation may be gone
 * afterwards. Returns false if the reply made no sense to it. */
bool pat__command_resolved(pat__command *command);

/* Fails a command that is not in flight. */
void pat__command_fail(pat__command *command, const pat_error *error);

#endif
