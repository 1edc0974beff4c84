/* Pushing jobs of 100 bytes and then working them, 64 at a time; and waking an idle worker. */
#include "bench/round.h"

#include <uv.h>

enum { AT_ONCE = 64, PAYLOAD_SIZE = 100, LINES = 1000, FEW = 10000, MILLION = 1000000 };

static const char payload[PAYLOAD_SIZE];

typedef struct {
    const pat_queue *queue;
    pat_async *client;
    bench_round *round;
    size_t unworked;
    uint64_t order_keys; /* If there are any, its jobs also leave results. */
} queue_run;

typedef struct {
    queue_run *owner;
    bench_task task;
} pusher;

static pat_op build_push(const void *queue, uint64_t i, void *unused) {
    (void)i, (void)unused;
    return queue_push(queue, (pat_str){payload, sizeof payload}, NULL, NULL);
}

static pat_op build_next_push(const queue_run *run) {
    if (run->order_keys == 0)
        return build_push(run->queue, 0, NULL);
    static uint64_t pushed;
    const pat_push_options options = {.order_key = bench_subject(pushed++, run->order_keys)};
    return queue_push(run->queue, (pat_str){payload, sizeof payload}, &options, NULL);
}

static void push_next(const pat_error *outcome, void *arg) {
    pusher *self = arg;
    queue_run *owner = self->owner;
    if (outcome && outcome->status != PAT_OK)
        fatal("%s", outcome->message);
    if (outcome) {
        owner->unworked++;
        bench_end(owner->round, &self->task);
    }
    if (bench_begin(owner->round, &self->task) &&
        pat_start(owner->client, build_next_push(owner), push_next, self) == 0)
        fatal("cannot start a push");
}

static pat_job_outcome count_down(pat_worker *worker, const pat_job *job, void *arg) {
    queue_run *const run = arg;
    if (job->payload.len != PAYLOAD_SIZE || job->attempt != 1)
        fatal("a job came back changed");
    if (run->order_keys > 0 && pat_worker_set_result(worker, job, job->id, NULL) != PAT_OK)
        fatal("cannot give a result");
    if (--run->unworked == 0)
        pat_worker_stop(worker, NULL, NULL);
    return PAT_JOB_DONE;
}

static void fail_run(const pat_error *error, void *arg) {
    (void)arg;
    fatal("%s", error->message);
}

/* The latencies are those of the pushes. */
static void push_then_work(const pat_queue *queue, uint64_t order_keys, bench_round *round) {
    uv_loop_t loop;
    queue_run self = {queue, bench_async_new(&loop, true, NULL), round, 0, order_keys};
    const pat_worker_options options = {
        .on_job = count_down, .on_error = fail_run, .arg = &self, .concurrency = AT_ONCE};
    pusher pushers[AT_ONCE];
    bench_round_start(round);
    for (size_t i = 0; i < AT_ONCE; i++) {
        pushers[i].owner = &self;
        push_next(NULL, &pushers[i]);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    BENCH_MAKE(pat_worker_start, self.client, self.queue, &options);
    uv_run(&loop, UV_RUN_DEFAULT);
    bench_round_stop(round);
    bench_async_free(&loop, self.client);
}

static void drive_plain(const bench_side *side, bench_round *round) {
    push_then_work(side->arg, 0, round);
}

static void drive_unique_keys(const bench_side *side, bench_round *round) {
    push_then_work(side->arg, MILLION, round);
}

static void drive_lines(const bench_side *side, bench_round *round) {
    push_then_work(side->arg, LINES, round);
}

/* Results are kept so briefly that removing them is part of the work. */
static void compare_ordered(const char *name, void (*drive)(const bench_side *, bench_round *)) {
    pat_queue *keeping =
        BENCH_MAKE(pat_queue_new, &(pat_queue_options){.name = "keeping", .keep_done_ms = 1000});
    const bench_side ours = {.label = "libpatterns", .drive = drive, .arg = keeping};
    bench_compare_peer("BullMQ", (bench_comparison){.name = name, .contender = ours, .floor = 4});
    pat_queue_free(keeping);
}

static bench_side working(const char *label, const pat_queue *queue) {
    return (bench_side){.label = label, .drive = drive_plain, .arg = queue};
}

static pat_queue *empty;
static bool *job_seen;

static pat_job_outcome note_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)job, (void)arg;
    *job_seen = true;
    return PAT_JOB_DONE;
}

static void start_idle_worker(pat_async *sleeper, bool *woken) {
    if (!job_seen)
        BENCH_MAKE(pat_worker_start, sleeper, empty,
                   &(pat_worker_options){.on_job = note_job, .on_error = fail_run});
    job_seen = woken;
}

static pat_op push_one(void) {
    return build_push(empty, 0, NULL);
}

BENCH_GROUP(queues) {
    static const bench_ops pushes = {0, {{.build = build_push}}};
    pat_queue *shallow = BENCH_MAKE(pat_queue_new, &(pat_queue_options){.name = "shallow"});
    pat_queue *deep = BENCH_MAKE(pat_queue_new, &(pat_queue_options){.name = "deep"});
    empty = BENCH_MAKE(pat_queue_new, &(pat_queue_options){.name = "empty"});
    bench_compare_peer("BullMQ", (bench_comparison){.name = "push and work",
                                                    .contender = working("libpatterns", empty),
                                                    .floor = 8,
                                                    .aim = 15});
    compare_ordered("the same, ours with results and an order key for each job", drive_unique_keys);
    compare_ordered("the same, ours with results and long lines at 1,000 order keys", drive_lines);
    bench_wake_up("push to an idle worker", &(bench_wake){start_idle_worker, push_one}, 5);

    bench_repeat(bench_on_loop(AT_ONCE, &pushes, shallow), FEW);
    bench_figure("server memory per job of 100 bytes",
                 bench_bytes_per_item(bench_on_loop(AT_ONCE, &pushes, deep), bench_scaled(MILLION)),
                 "bytes", 0);
    bench_compare((bench_comparison){"push and work with a million waiting, against 10,000",
                                     working("10,000", shallow), working("a million", deep),
                                     1 / 1.5, 0, false});
    pat_queue_free(empty);
    pat_queue_free(deep);
    pat_queue_free(shallow);
}
