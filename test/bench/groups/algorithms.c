/* The other rate limit algorithms, each against the script that people write for it. Nothing is
 * denied. */
#include "bench/bench.h"

enum { SUBJECTS = 10000, LIMIT = 1000000, WINDOW_MS = 60000, IN_FLIGHT = 256 };

static const char gcra_script[] =
    "local time = redis.call('TIME')\n"
    "local now, interval = time[1] * 1000000 + time[2], ARGV[2] * 1000 / ARGV[1]\n"
    "local arrival = math.max(tonumber(redis.call('GET', KEYS[1])) or 0, now) + interval\n"
    "local room = math.floor(ARGV[1] - (arrival - now) / interval)\n"
    "if room < 0 then return -1 end\n"
    "redis.call('SET', KEYS[1], string.format('%d', arrival), 'EX',\n"
    "           math.ceil((arrival - now) / 1000000))\n"
    "return room\n";

static const char log_script[] = "local time = redis.call('TIME')\n"
                                 "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"
                                 "redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - ARGV[2])\n"
                                 "local room = ARGV[1] - redis.call('ZCARD', KEYS[1]) - 1\n"
                                 "if room < 0 then return -1 end\n"
                                 "redis.call('ZADD', KEYS[1], now, time[1] .. time[2])\n"
                                 "redis.call('PEXPIRE', KEYS[1], ARGV[2])\n"
                                 "return room\n";

static size_t append_script(const void *sha, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str key = bench_key(&buffer, "by-hand:", bench_subject(i, SUBJECTS));
    const pat_str argv[] = {pat_cstr("EVALSHA"), pat_cstr(sha),    pat_cstr("1"), key,
                            pat_cstr("1000000"), pat_cstr("60000")};
    bench_append(context, argv, COUNT_OF(argv));
    return 1;
}

static bool has_room(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_INTEGER && reply->integer >= 0;
}

static pat_op build_check(const void *limiter, uint64_t i, void *verdict) {
    return ratelimit_check(limiter, bench_subject(i, SUBJECTS), 1, verdict);
}

static bool is_allowed(const void *limiter, uint64_t i, void *verdict) {
    (void)limiter, (void)i;
    return ((const pat_verdict *)verdict)->allowed;
}

static const bench_commands by_hand = {{{append_script, has_room}}};
static const bench_ops checks = {sizeof(pat_verdict), {{build_check, is_allowed}}};

static void compare(pat_ratelimit_algorithm algorithm, const char *script,
                    bench_comparison comparison) {
    const pat_ratelimit_options options = {
        .name = "bench", .algorithm = algorithm, .limit = LIMIT, .window_ms = WINDOW_MS};
    pat_ratelimit *limiter = BENCH_MAKE(pat_ratelimit_new, &options);
    comparison.baseline =
        bench_pipelined(IN_FLIGHT, &by_hand, server_text(bench_server(), "SCRIPT LOAD %s", script));
    comparison.contender = bench_on_loop(IN_FLIGHT, &checks, limiter);
    bench_compare(comparison);
    pat_ratelimit_free(limiter);
}

BENCH_GROUP(token_bucket) {
    compare(
        PAT_TOKEN_BUCKET, gcra_script,
        (bench_comparison){.name = "256 in flight, against a GCRA script", .floor = 2, .aim = 3});
}

BENCH_GROUP(sliding_window) {
    compare(PAT_SLIDING_WINDOW, log_script,
            (bench_comparison){.name = "256 in flight, against ZREMRANGEBYSCORE, ZCARD, ZADD",
                               .floor = 1.5});
}
