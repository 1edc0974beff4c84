#include "limits.h"

#include <inttypes.h>

static const char counter_script[] =
    "local count = redis.call('INCR', KEYS[1])\n"
    "if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end\n"
    "return count\n";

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

limit_case limit_case_new(pat_ratelimit_options options, size_t subjects) {
    const bool fixed = options.algorithm == PAT_FIXED_WINDOW;
    const char *script = fixed                                   ? counter_script
                         : options.algorithm == PAT_TOKEN_BUCKET ? gcra_script
                                                                 : log_script;
    const int64_t window_ms = options.period ? INT64_C(31) * 86400000 : options.window_ms;
    options.name = options.name ? options.name : "bench";
    return (limit_case){
        .limiter = BENCH_MAKE(pat_ratelimit_new, &options),
        .subjects = subjects,
        .algorithm = options.algorithm,
        .sha = pat_cstr(bench_script(script)),
        .limit = pat_cstr(text("%" PRId64, options.limit)),
        .window = pat_cstr(text("%" PRId64, fixed ? window_ms / 1000 : window_ms)),
    };
}

static size_t append_check(const void *arg, uint64_t i, redisContext *context) {
    const limit_case *self = arg;
    bench_key_buffer buffer;
    const pat_str key = bench_key(&buffer, "by-hand:", bench_subject(i, self->subjects));
    if (self->algorithm == PAT_FIXED_WINDOW)
        BENCH_APPEND(context, pat_cstr("EVALSHA"), self->sha, pat_cstr("1"), key, self->window);
    else
        BENCH_APPEND(context, pat_cstr("EVALSHA"), self->sha, pat_cstr("1"), key, self->limit,
                     self->window);
    return 1;
}

static bool has_room(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_INTEGER && reply->integer >= 0;
}

static pat_op build_check(const void *arg, uint64_t i, void *verdict) {
    const limit_case *self = arg;
    return ratelimit_check(self->limiter, bench_subject(i, self->subjects), 1, verdict);
}

static bool is_allowed(const void *arg, uint64_t i, void *result) {
    (void)arg, (void)i;
    const pat_verdict *verdict = result;
    return verdict->allowed && verdict->remaining < verdict->limit;
}

bench_case limit_checks(const limit_case *limit) {
    static const bench_commands by_hand = {{{append_check, has_room}}};
    static const bench_ops library = {sizeof(pat_verdict),
                                      {{.build = build_check, .check = is_allowed}}};
    return (bench_case){&by_hand, &library, limit};
}
