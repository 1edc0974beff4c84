/* The drivers that work through libpatterns. */
#include "round.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <uv.h>

/* A place for one operation at a time. */
typedef struct {
    const bench_side *side;
    bench_round *round;
    pat_async *async;   /* On a loop. */
    pat_client *client; /* On a thread. */
    bench_task task;
    size_t step;
    bool is_running; /* On a loop. */
    void *result;
} slot;

static slot *slots_new(slot model) {
    const bench_ops *work = model.side->work;
    slot *slots = allocate(model.side->width * sizeof *slots);
    for (size_t i = 0; i < model.side->width; i++) {
        slots[i] = model;
        slots[i].result = work->result_size ? allocate(work->result_size) : NULL;
    }
    return slots;
}

static void slots_free(slot *slots, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(slots[i].result);
    free(slots);
}

/* Builds the slot's next step. Returns how many ops it has, or 0 when the round is over. */
static size_t next_step(slot *self, pat_op ops[BENCH_MAX_PIPELINE]) {
    const bench_ops *work = self->side->work;
    if (self->step == 0 && !bench_begin(self->round, &self->task))
        return 0;
    if (work->steps[self->step].build_all)
        return work->steps[self->step].build_all(self->side->arg, self->task.i, self->result, ops);
    ops[0] = work->steps[self->step].build(self->side->arg, self->task.i, self->result);
    return 1;
}

static void finish_step(slot *self) {
    const bench_ops *work = self->side->work;
    if (work->steps[self->step].check &&
        !work->steps[self->step].check(self->side->arg, self->task.i, self->result))
        fatal("%s: a wrong result in operation %" PRIu64, self->side->label, self->task.i);
    if (++self->step == BENCH_MAX_STEPS ||
        (!work->steps[self->step].build && !work->steps[self->step].build_all)) {
        self->step = 0;
        bench_end(self->round, &self->task);
    }
}

static void require_success(const pat_error *outcome, void *done) {
    if (outcome->status != PAT_OK)
        fatal("%s: %s", pat_status_name(outcome->status), outcome->message);
    if (done)
        *(bool *)done = true;
}

static void start(pat_async *client, pat_op op, pat_done_fn *done, void *arg) {
    if (pat_start(client, op, done, arg) == 0)
        fatal("cannot start an operation");
}

static pat_done_fn on_step_done;

static void start_step(slot *self) {
    pat_op ops[BENCH_MAX_PIPELINE];
    const size_t count = next_step(self, ops);
    self->is_running = count > 0;
    if (count == 1)
        start(self->async, ops[0], on_step_done, self);
    else if (count > 1 && pat_start_all(self->async, ops, count, NULL, on_step_done, self) == 0)
        fatal("cannot start a pipeline");
}

static void on_step_done(const pat_error *outcome, void *arg) {
    require_success(outcome, NULL);
    finish_step(arg);
    start_step(arg);
}

void bench_start(pat_async *client, pat_op op, bool *done) {
    start(client, op, require_success, done);
}

pat_async *bench_async_new(uv_loop_t *loop, bool new_loop, const pat_client_options *options) {
    const pat_client_options common = bench_client_options();
    if (new_loop && uv_loop_init(loop) != 0)
        fatal("cannot make a loop");
    pat_async *client = BENCH_MAKE(pat_async_new, loop, options ? options : &common);
    bench_start(client, pat_ping(), NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    return client;
}

void bench_async_free(uv_loop_t *loop, pat_async *client) {
    pat_async_close(client, NULL, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    if (uv_loop_close(loop) != 0)
        fatal("the client left handles on its loop");
}

typedef struct {
    uv_loop_t *loop;
    slot *slots;
} loop_run;

static void keep_in_flight(void *arg) {
    const loop_run *run = arg;
    for (size_t i = 0; i < run->slots->side->width; i++)
        start_step(&run->slots[i]);
    uv_run(run->loop, UV_RUN_DEFAULT);
}

static void drive_loop(const bench_side *side, bench_round *round) {
    uv_loop_t loop;
    pat_async *client =
        bench_async_new(&loop, true, side->deployment ? &side->deployment->options : NULL);
    slot *slots = slots_new((slot){.side = side, .round = round, .async = client});
    bench_round_perform(round, keep_in_flight, &(loop_run){&loop, slots});
    slots_free(slots, side->width);
    bench_async_free(&loop, client);
}

bench_side bench_on_loop(size_t in_flight, const bench_ops *work, const void *arg) {
    return (bench_side){"libpatterns", drive_loop, in_flight, work, arg, NULL};
}

typedef struct {
    int epoll_fd;
    pat_async *client;
    slot *slots;
} epoll_run;

static void dispatch_once(const epoll_run *run) {
    struct epoll_event event;
    if (epoll_wait(run->epoll_fd, &event, 1, -1) == 1)
        pat_async_dispatch(run->client);
}

static void keep_in_flight_on_epoll(void *arg) {
    const epoll_run *run = arg;
    const size_t width = run->slots->side->width;
    for (size_t i = 0; i < width; i++)
        start_step(&run->slots[i]);
    for (size_t i = 0; i < width; i++)
        while (run->slots[i].is_running)
            dispatch_once(run);
}

static void set_flag(void *flag) {
    *(bool *)flag = true;
}

static void drive_embedded(const bench_side *side, bench_round *round) {
    const pat_client_options options = bench_client_options();
    epoll_run run = {epoll_create1(EPOLL_CLOEXEC), BENCH_MAKE(pat_async_new_embedded, &options),
                     NULL};
    bool connected = false, closed = false;
    if (epoll_ctl(run.epoll_fd, EPOLL_CTL_ADD, pat_async_fd(run.client),
                  &(struct epoll_event){.events = EPOLLIN}) != 0)
        fatal("cannot watch the client's descriptor");
    bench_start(run.client, pat_ping(), &connected);
    while (!connected)
        dispatch_once(&run);
    run.slots = slots_new((slot){.side = side, .round = round, .async = run.client});
    bench_round_perform(round, keep_in_flight_on_epoll, &run);
    slots_free(run.slots, side->width);
    pat_async_close(run.client, set_flag, &closed);
    while (!closed)
        dispatch_once(&run);
    close(run.epoll_fd);
}

bench_side bench_embedded(size_t in_flight, const bench_ops *work, const void *arg) {
    return (bench_side){"embedded", drive_embedded, in_flight, work, arg, NULL};
}

void bench_run(pat_client *client, pat_op op) {
    pat_error err;
    if (pat_run(client, op, &err) != PAT_OK)
        require_success(&err, NULL);
}

static void run_steps(size_t nth, void *slots) {
    slot self = ((slot *)slots)[nth]; /* A copy, so that threads share no cache line. */
    pat_op ops[BENCH_MAX_PIPELINE];
    pat_error errs[BENCH_MAX_PIPELINE];
    for (size_t count; (count = next_step(&self, ops)) > 0;) {
        if (count == 1)
            bench_run(self.client, ops[0]);
        else if (pat_run_all(self.client, ops, count, errs) != PAT_OK)
            for (size_t i = 0; i < count; i++)
                require_success(&errs[i], NULL);
        finish_step(&self);
    }
}

pat_client *bench_client_new(void) {
    const pat_client_options options = bench_client_options();
    pat_client *client = BENCH_MAKE(pat_client_new, &options);
    bench_run(client, pat_ping());
    return client;
}

static void drive_client(const bench_side *side, bench_round *round) {
    pat_client *client = bench_client_new();
    slot *slots = slots_new((slot){.side = side, .round = round, .client = client});
    bench_round_on_threads(round, side->width, run_steps, slots);
    slots_free(slots, side->width);
    pat_client_free(client);
}

bench_side bench_on_client(size_t threads, const bench_ops *work, const void *arg) {
    return (bench_side){"libpatterns", drive_client, threads, work, arg, NULL};
}
