#include "round.h"
#include "harness.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <uv.h>

enum {
    SAMPLE_EVERY = 13, /* A prime, so that samples do not keep to one place in a batch. */
    MAX_SAMPLES = 1 << 16,
    NS_PER_MS = 1000000,
};

struct bench_round {
    const bench_deployment *deployment;
    uint64_t first, duration_ns;
    _Atomic uint64_t next, end; /* Operations from next up to end may still begin. */
    _Atomic uint64_t refused;   /* How often next advanced without a grant. */
    void (*mark)(void);         /* If set, it is called in place of taking any measurement. */
    uint64_t marked_count;      /* Operations between the marks. */
    uint64_t started_ns;
    double started_cpu_s, started_resident;
    bench_result result;
    _Atomic size_t sample_count;
    double samples_us[MAX_SAMPLES];
};

static void (*await_parent)(void); /* Set in a process that has joined its parent's round. */

/* A round is in memory that forked processes share. */
static bench_round *round_new(void) {
    bench_round *round =
        mmap(NULL, sizeof *round, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (round == MAP_FAILED)
        fatal("out of memory");
    return round;
}

static void round_free(bench_round *round) {
    munmap(round, sizeof *round);
}

void bench_round_join(void (*await_start)(void)) {
    await_parent = await_start;
}

static double cpu_s_of(const server *source) {
    return strtod(bench_info(source, "cpu", "used_cpu_sys"), NULL) +
           strtod(bench_info(source, "cpu", "used_cpu_user"), NULL);
}

static double server_cpu_s(const bench_round *round) {
    double total = round->deployment ? 0 : cpu_s_of(bench_server());
    for (size_t i = 0; round->deployment && i < round->deployment->count; i++)
        total += cpu_s_of(round->deployment->servers[i]);
    return total;
}

static double resident_bytes(void) {
    size_t bytes = 0;
    if (uv_resident_set_memory(&bytes) != 0)
        fatal("cannot read this process's resident memory");
    return (double)bytes;
}

static uint64_t granted(const bench_round *round) {
    return round->next - round->refused - round->first;
}

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_quantile(double *values, size_t count, double fraction) {
    if (count == 0)
        return 0;
    qsort(values, count, sizeof *values, ascending);
    const size_t rank = (size_t)(fraction * (double)count);
    return values[rank < count ? rank : count - 1];
}

void bench_round_start(bench_round *round) {
    if (await_parent) {
        await_parent();
        return;
    }
    /* Touch the samples now, or their pages would count as growth. */
    for (size_t i = 0; i < MAX_SAMPLES; i++)
        round->samples_us[i] = -1;
    round->started_cpu_s = server_cpu_s(round);
    round->started_resident = resident_bytes();
    round->started_ns = uv_hrtime();
}

void bench_round_stop(bench_round *round) {
    if (await_parent)
        return;
    const double seconds = (double)(uv_hrtime() - round->started_ns) / 1e9;
    const double operations = (double)granted(round);
    const size_t samples = round->sample_count < MAX_SAMPLES ? round->sample_count : MAX_SAMPLES;
    bench_result *result = &round->result;

    result->per_second = operations / seconds;
    result->resident_growth = resident_bytes() - round->started_resident;
    result->server_cpu_us = (server_cpu_s(round) - round->started_cpu_s) * 1e6 / operations;
    result->p50_us = bench_quantile(round->samples_us, samples, 0.5);
    result->p99_us = bench_quantile(round->samples_us, samples, 0.99);
}

void bench_round_perform(bench_round *round, void (*body)(void *arg), void *arg) {
    if (!round->mark) {
        bench_round_start(round);
        body(arg);
        bench_round_stop(round);
        return;
    }
    body(arg);
    round->next = round->end;
    round->end += round->marked_count;
    round->mark();
    body(arg);
    round->mark();
}

void bench_round_set(bench_round *round, bench_result result) {
    round->result = result;
}

bool bench_begin(bench_round *round, bench_task *task) {
    task->i = round->next++;
    if (task->i >= round->end) {
        round->refused++;
        return false;
    }
    task->began_ns = task->i % SAMPLE_EVERY == 0 ? uv_hrtime() : 0;
    if (task->began_ns != 0 && task->began_ns - round->started_ns >= round->duration_ns)
        round->end = 0;
    return true;
}

void bench_end(bench_round *round, const bench_task *task) {
    if (task->began_ns == 0)
        return;
    const size_t nth = round->sample_count++;
    if (nth < MAX_SAMPLES)
        round->samples_us[nth] = (double)(uv_hrtime() - task->began_ns) / 1e3;
}

/* Drives side until operation end or until duration_ns has passed, whichever is first. */
static bench_result run(const bench_side *side, uint64_t *next, uint64_t end,
                        uint64_t duration_ns) {
    bench_round *round = round_new();
    round->next = round->first = *next;
    round->end = end;
    round->deployment = side->deployment;
    round->duration_ns = duration_ns;
    side->drive(side, round);

    const bench_result result = round->result;
    *next = round->next;
    round_free(round);
    return result;
}

bench_result bench_round_run(const bench_side *side, uint64_t duration_ms, uint64_t *next) {
    return run(side, next, UINT64_MAX, duration_ms * NS_PER_MS);
}

void bench_round_between_marks(const bench_side *side, size_t warm_up, size_t count,
                               void (*mark)(void)) {
    bench_round *round = round_new();
    round->end = warm_up;
    round->duration_ns = UINT64_MAX;
    round->mark = mark;
    round->marked_count = count;
    side->drive(side, round);
    round_free(round);
}

bench_result bench_repeat(bench_side side, size_t count) {
    uint64_t next = 0;
    return run(&side, &next, count, UINT64_MAX);
}

/* Reads the server's memory once it has dropped all but that many clients, and their buffers. */
static int64_t settled_memory(int64_t clients) {
    WAIT_UNTIL(server_info(bench_server(), "connected_clients") <= clients);
    return server_info(bench_server(), "used_memory");
}

double bench_bytes_per_item(bench_side side, size_t count) {
    if (count < 2)
        fatal("memory per item needs at least 2 items, not %zu", count);
    const int64_t clients = server_info(bench_server(), "connected_clients");
    bench_repeat(side, 1);
    const int64_t before = settled_memory(clients);
    uint64_t next = 1;
    run(&side, &next, count, UINT64_MAX);
    return (double)(settled_memory(clients) - before) / (double)(count - 1);
}

/* Threads that meet at a barrier three times: when ready, to begin, and when finished. */
typedef struct {
    thread_fn *body;
    void *arg;
    uv_barrier_t barrier;
} synced_threads;

static void run_between_barriers(size_t nth, void *arg) {
    synced_threads *self = arg;
    uv_barrier_wait(&self->barrier);
    uv_barrier_wait(&self->barrier);
    self->body(nth, self->arg);
    uv_barrier_wait(&self->barrier);
}

void bench_round_on_threads(bench_round *round, size_t count, thread_fn *body, void *arg) {
    synced_threads self = {.body = body, .arg = arg};
    if (uv_barrier_init(&self.barrier, (unsigned)count + 1) != 0)
        fatal("cannot make a barrier");
    thread_group *threads = threads_start(count, run_between_barriers, &self);

    uv_barrier_wait(&self.barrier);
    bench_round_start(round);
    uv_barrier_wait(&self.barrier);
    uv_barrier_wait(&self.barrier);
    bench_round_stop(round);

    threads_join(threads);
    uv_barrier_destroy(&self.barrier);
}
