/* An application with one embedded client. It dispatches only when its loop reports the descriptor,
 * so a wake-up that the client fails to give hangs the test. */
#ifndef EMBEDDED_HOST_H
#define EMBEDDED_HOST_H

#include "loops.h"

#include "support/test.h"

extern pat_async *client;
extern int64_t dispatches;

/* loop is an index of event_loops. The timeout defaults to PATIENCE_MS. */
void host_open(int loop, pat_client_options options);

/* Calls pat_async_close(). client is NULL once the closed callback has run. */
void host_begin_closing(void);

/* Closes the client, if there is one, and then the loop. */
void host_close(void);

/* Runs the loop until the condition holds. Fatal after PATIENCE_MS. */
#define HOST_UNTIL(condition)                                   \
    for (const int64_t host_since_ms = now_ms(); !(condition);) \
    host_step(host_since_ms, #condition, __FILE__, __LINE__)

void host_step(int64_t began_ms, const char *condition, const char *file, int line);

/* Runs the loop for so long, and returns how often it dispatched. */
int64_t host_run_for(int64_t ms);

/* Runs the loop until the descriptor is not readable, so that what follows must wake it. */
void host_settle(void);

typedef struct {
    pat_ticket ticket;
    bool done;
    pat_error outcome;
} call;

/* A pat_done_fn whose arg is a call. */
void call_finish(const pat_error *outcome, void *arg);

void call_start(call *self, pat_op op);
pat_error call_await(const call *self);

/* Starts op, waits for it, and expects the status. */
pat_error host_run(pat_op op, pat_status status);

#endif
