/* Jobs of 100 bytes, against the usual reliable queue: a hash of payloads, a list of ready ids and
 * a sorted set of leases. The baseline has no priorities, delays, attempts or dead letters. */
#include "bench/cost.h"

enum { JOBS = 1000000 };

static const char bytes[100] = {'x'};
static const pat_str payload = {bytes, sizeof bytes};

static const char push_script[] =
    "if redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2]) == 0 then return 0 end\n"
    "redis.call('RPUSH', KEYS[2], ARGV[1])\n"
    "return 1\n";

static const char reserve_script[] =
    "local time = redis.call('TIME')\n"
    "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"
    "local id = redis.call('ZRANGEBYSCORE', KEYS[3], 0, now, 'LIMIT', 0, 1)[1]\n"
    "           or redis.call('LPOP', KEYS[2])\n"
    "if not id then return false end\n"
    "redis.call('ZADD', KEYS[3], now + ARGV[1], id)\n"
    "return {id, redis.call('HGET', KEYS[1], id)}\n";

static const char ack_script[] = "if redis.call('ZREM', KEYS[2], ARGV[1]) == 0 then return 0 end\n"
                                 "return redis.call('HDEL', KEYS[1], ARGV[1])\n";

typedef struct {
    pat_queue *queue;
    pat_str push_sha, reserve_sha, ack_sha;
} queue_case;

static size_t append_push(const void *arg, uint64_t i, redisContext *context) {
    BENCH_APPEND(context, pat_cstr("EVALSHA"), ((const queue_case *)arg)->push_sha, pat_cstr("2"),
                 pat_cstr("by-hand:jobs"), pat_cstr("by-hand:ready"), bench_subject(i, JOBS),
                 payload);
    return 1;
}

static size_t append_reserve(const void *arg, uint64_t i, redisContext *context) {
    (void)i;
    BENCH_APPEND(context, pat_cstr("EVALSHA"), ((const queue_case *)arg)->reserve_sha,
                 pat_cstr("3"), pat_cstr("by-hand:jobs"), pat_cstr("by-hand:ready"),
                 pat_cstr("by-hand:leased"), pat_cstr("30000"));
    return 1;
}

/* One connection keeps the operations in order, so each reserves the job that it pushed. */
static size_t append_ack(const void *arg, uint64_t i, redisContext *context) {
    BENCH_APPEND(context, pat_cstr("EVALSHA"), ((const queue_case *)arg)->ack_sha, pat_cstr("2"),
                 pat_cstr("by-hand:jobs"), pat_cstr("by-hand:leased"), bench_subject(i, JOBS));
    return 1;
}

static bool is_one(const redisReply *reply, size_t nth) {
    return bench_is_integer(reply, nth) && reply->integer == 1;
}

typedef struct {
    pat_jobs jobs;
    bool acknowledged;
} job_result;

static pat_op build_push(const void *arg, uint64_t i, void *unused) {
    (void)i, (void)unused;
    return queue_push(((const queue_case *)arg)->queue, payload, NULL, NULL);
}

static pat_op build_ordered_push(const void *arg, uint64_t i, void *unused) {
    const pat_push_options options = {.order_key = bench_subject(i, JOBS)};
    (void)unused;
    return queue_push(((const queue_case *)arg)->queue, payload, &options, NULL);
}

static pat_op build_reserve(const void *arg, uint64_t i, void *result) {
    (void)i;
    return queue_reserve(((const queue_case *)arg)->queue, 1, 0, &((job_result *)result)->jobs);
}

static bool has_job(const void *arg, uint64_t i, void *result) {
    (void)arg, (void)i;
    return ((const job_result *)result)->jobs.count == 1;
}

static pat_op build_ack(const void *arg, uint64_t i, void *state) {
    job_result *result = state;
    (void)i;
    return queue_ack(((const queue_case *)arg)->queue, result->jobs.jobs[0].receipt,
                     &result->acknowledged);
}

static bool was_acknowledged(const void *arg, uint64_t i, void *state) {
    job_result *result = state;
    (void)arg, (void)i;
    pat_jobs_clear(&result->jobs);
    return result->acknowledged;
}

BENCH_GROUP(queues) {
    static const bench_commands pushes_by_hand = {{{append_push, is_one}}},
                                jobs_by_hand = {{{append_push, is_one},
                                                 {append_reserve, bench_is_not_nil},
                                                 {append_ack, is_one}}};
    static const bench_ops pushes = {0, {{.build = build_push}}},
                           jobs = {sizeof(job_result),
                                   {{.build = build_push},
                                    {.build = build_reserve, .check = has_job},
                                    {.build = build_ack, .check = was_acknowledged}}},
                           ordered_jobs = {sizeof(job_result),
                                           {{.build = build_ordered_push},
                                            {.build = build_reserve, .check = has_job},
                                            {.build = build_ack, .check = was_acknowledged}}};
    const queue_case self = {BENCH_MAKE(pat_queue_new, &(pat_queue_options){.name = "bench"}),
                             pat_cstr(bench_script(push_script)),
                             pat_cstr(bench_script(reserve_script)),
                             pat_cstr(bench_script(ack_script))};
    bench_cost((bench_cost_row){.name = "push",
                                .title = "Push a job, against HSETNX and RPUSH in a script",
                                .work = {&pushes_by_hand, &pushes, &self},
                                .reset = bench_flush});
    bench_cost(
        (bench_cost_row){.name = "job",
                         .title = "Push, reserve and acknowledge one job, against three scripts",
                         .work = {&jobs_by_hand, &jobs, &self},
                         .reset = bench_flush});
    queue_case keeping = self;
    keeping.queue =
        BENCH_MAKE(pat_queue_new, &(pat_queue_options){.name = "bench", .keep_done_ms = 3600000});
    bench_cost((bench_cost_row){
        .name = "ordered",
        .title = "The same job with an order key and a kept result, which the scripts lack",
        .work = {&jobs_by_hand, &ordered_jobs, &keeping},
        .reset = bench_flush});
    pat_queue_free(keeping.queue);
    pat_queue_free(self.queue);
}
