#include "services/blocking.h"

#include "engine/runners/client.h"
#include "services/private_loop.h"

typedef struct {
    pat__private_loop loop;
    uv_poll_t interrupt;
    pat_error outcome;
} blocking_run;

static void on_interrupt(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    uv_poll_stop(poll);
    pat__private_loop_close_engines(&PAT__CONTAINER_OF(poll, blocking_run, interrupt)->loop);
}

static void run_service(blocking_run *run, int interrupt_fd, pat__service_start_fn *start,
                        const void *handle, const void *options) {
    if (uv_poll_init(&run->loop.loop, &run->interrupt, interrupt_fd) != 0) {
        pat__out_of_memory(&run->outcome);
        return;
    }
    uv_poll_start(&run->interrupt, UV_READABLE, on_interrupt);
    /* Only the service keeps the loop alive. */
    uv_unref((uv_handle_t *)&run->interrupt);
    uv_unref((uv_handle_t *)&run->loop.wakeup);
    pat__service *const service = start(run->loop.engines[0], handle, options, &run->outcome);
    if (service) {
        service->run_outcome = &run->outcome;
        uv_run(&run->loop.loop, UV_RUN_DEFAULT);
    }
    uv_close((uv_handle_t *)&run->interrupt, NULL);
}

pat_status pat__run_blocking(pat_client *client, pat__service_start_fn *start, const void *handle,
                             const void *options, pat_error *err) {
    blocking_run run = {.outcome = {PAT_EINVAL, "client is NULL", {0}}};
    const bool usable = client && pat__client_check_not_in_event(client, &run.outcome);
    const int interrupt_fd = usable ? pat__client_interrupt_fd(client, &run.outcome) : -1;
    if (interrupt_fd >= 0 && pat__private_loop_open(&run.loop, &client, 1, NULL, &run.outcome)) {
        run_service(&run, interrupt_fd, start, handle, options);
        pat__private_loop_close(&run.loop);
    }
    if (err)
        *err = run.outcome;
    return run.outcome.status;
}
