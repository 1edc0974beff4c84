/* The drivers that work through libpatterns. */
#include "round.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uv.h>

/* A place for one operation at a time. */
typedef struct {
    const bench_side *side;
    bench_round *round;
    pat_async *async;   /* On a loop. */
    pat_client *client; /* On a thread. */
    bench_task task;
    size_t step;
    void *result;
} lane;

static lane *lanes_new(lane model) {
    const bench_ops *work = model.side->work;
    lane *lanes = allocate(model.side->width * sizeof *lanes);
    for (size_t i = 0; i < model.side->width; i++) {
        lanes[i] = model;
        lanes[i].result = work->result_size ? allocate(work->result_size) : NULL;
    }
    return lanes;
}

static void lanes_free(lane *lanes, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(lanes[i].result);
    free(lanes);
}

/* Builds the lane's next step. Returns false when the round is over. */
static bool next_step(lane *self, pat_op *op) {
    const bench_ops *work = self->side->work;
    if (self->step == 0 && !bench_begin(self->round, &self->task))
        return false;
    *op = work->steps[self->step].build(self->side->arg, self->task.i, self->result);
    return true;
}

static void finish_step(lane *self) {
    const bench_ops *work = self->side->work;
    if (work->steps[self->step].check &&
        !work->steps[self->step].check(self->side->arg, self->task.i, self->result))
        fatal("%s: a wrong result in operation %" PRIu64, self->side->label, self->task.i);
    if (++self->step == BENCH_MAX_STEPS || !work->steps[self->step].build) {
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

static void start_step(lane *self) {
    pat_op op;
    if (next_step(self, &op))
        start(self->async, op, on_step_done, self);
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

static void drive_loop(const bench_side *side, bench_round *round) {
    uv_loop_t loop;
    pat_async *client =
        bench_async_new(&loop, true, side->deployment ? &side->deployment->options : NULL);
    lane *lanes = lanes_new((lane){.side = side, .round = round, .async = client});

    bench_round_start(round);
    for (size_t i = 0; i < side->width; i++)
        start_step(&lanes[i]);
    uv_run(&loop, UV_RUN_DEFAULT);
    bench_round_stop(round);

    lanes_free(lanes, side->width);
    bench_async_free(&loop, client);
}

bench_side bench_on_loop(size_t in_flight, const bench_ops *work, const void *arg) {
    return (bench_side){"libpatterns", drive_loop, in_flight, work, arg, NULL};
}

void bench_run(pat_client *client, pat_op op) {
    pat_error err;
    if (pat_run(client, op, &err) != PAT_OK)
        require_success(&err, NULL);
}

static void run_steps(size_t nth, void *lanes) {
    lane self = ((lane *)lanes)[nth]; /* A copy, so that threads share no cache line. */
    pat_op op;
    while (next_step(&self, &op)) {
        bench_run(self.client, op);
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
    lane *lanes = lanes_new((lane){.side = side, .round = round, .client = client});
    bench_round_on_threads(round, side->width, run_steps, lanes);
    lanes_free(lanes, side->width);
    pat_client_free(client);
}

bench_side bench_on_client(size_t threads, const bench_ops *work, const void *arg) {
    return (bench_side){"libpatterns", drive_client, threads, work, arg, NULL};
}
