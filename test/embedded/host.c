#include "host.h"

#include <poll.h>

/* How often a condition that no callback changes is looked at. */
enum { STEP_MS = 5 };

pat_async *client;
int64_t dispatches;

static const event_loop *chosen;
static int descriptor;

static void dispatch(void) {
    dispatches++;
    pat_async_dispatch(client);
}

void host_open(int loop, pat_client_options options) {
    host_close();
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : PATIENCE_MS;
    client = MUST_MAKE(pat_async_new_embedded, &options);
    descriptor = pat_async_fd(client);
    dispatches = 0;
    chosen = &event_loops[loop];
    chosen->open(descriptor, dispatch);
}

static void on_closed(void *arg) {
    (void)arg;
    EXPECT_INT(pat_async_fd(client), descriptor);
    chosen->unwatch();
    client = NULL;
}

void host_begin_closing(void) {
    pat_async_close(client, on_closed, NULL);
}

void host_close(void) {
    if (!chosen)
        return;
    host_begin_closing();
    HOST_UNTIL(!client);
    chosen->close();
    chosen = NULL;
}

void host_step(int64_t began_ms, const char *condition, const char *file, int line) {
    if (now_ms() - began_ms > PATIENCE_MS)
        fatal("%s:%d: the loop ran, and this never came true: %s", file, line, condition);
    chosen->run_once(STEP_MS);
}

int64_t host_run_for(int64_t ms) {
    const int64_t before = dispatches, until_ms = now_ms() + ms;
    HOST_UNTIL(now_ms() >= until_ms);
    return dispatches - before;
}

void host_settle(void) {
    HOST_UNTIL(poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 0) == 0);
}

void call_finish(const pat_error *outcome, void *arg) {
    call *const self = arg;
    EXPECT(!self->done);
    self->done = true;
    self->outcome = *outcome;
}

void call_start(call *self, pat_op op) {
    *self = (call){0};
    self->ticket = pat_start(client, op, call_finish, self);
    EXPECT(self->ticket != 0 && !self->done);
}

pat_error call_await(const call *self) {
    HOST_UNTIL(self->done);
    return self->outcome;
}

pat_error host_run(pat_op op, pat_status status) {
    call one;
    call_start(&one, op);
    EXPECT_OUTCOME(call_await(&one), status);
    return one.outcome;
}
