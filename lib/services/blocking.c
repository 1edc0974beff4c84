#include "services/blocking.h"

#include "engine/runners/client.h"
#include "engine/runners/engine.h"
#include "engine/runners/loop.h"

typedef struct {
    uv_loop_t loop;
    uv_async_t wakeup;
    uv_poll_t interrupt;
    pat_async *engine; /* NULL once it has closed. */
} host;

static void on_closed(void *arg) {
    ((host *)arg)->engine = NULL;
}

static void on_interrupt(uv_poll_t *poll, int status, int events) {
    host *const self = PAT__CONTAINER_OF(poll, host, interrupt);
    (void)status, (void)events;
    uv_poll_stop(poll);
    pat_async_close(self->engine, on_closed, self);
}

static void run(host *self, int interrupt_fd, pat__service_start_fn *start, void *arg,
                pat_error *err) {
    if (uv_poll_init(&self->loop, &self->interrupt, interrupt_fd) != 0) {
        pat__out_of_memory(err);
        return;
    }
    uv_poll_start(&self->interrupt, UV_READABLE, on_interrupt);
    uv_unref((uv_handle_t *)&self->interrupt);
    uv_unref((uv_handle_t *)&self->wakeup);
    if (start(self->engine, arg, err)) {
        pat__error_clear(err);
        uv_run(&self->loop, UV_RUN_DEFAULT);
    }
    uv_close((uv_handle_t *)&self->interrupt, NULL);
}

pat_status pat__run_blocking(pat_client *client, pat__service_start_fn *start, void *arg,
                             pat_error *err) {
    pat_error outcome = {PAT_EINVAL, "client is NULL", {0}};
    host self;
    const int interrupt_fd = client ? pat__client_interrupt_fd(client, &outcome) : -1;
    if (interrupt_fd >= 0 && pat__loop_open(&self.loop, &self.wakeup, NULL, &outcome)) {
        self.engine = pat__engine_new(&self.loop, pat__client_config(client));
        if (self.engine)
            run(&self, interrupt_fd, start, arg, &outcome);
        else
            pat__out_of_memory(&outcome);
        pat_async_close(self.engine, on_closed, &self);
        pat__loop_close(&self.loop, &self.wakeup);
    }
    if (err)
        *err = outcome;
    return outcome.status;
}
