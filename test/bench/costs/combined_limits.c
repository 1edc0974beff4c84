/* Rate limits with more to them than one check. The baselines are fixed windows, since that is what
 * people extend by hand. */
#include "bench/cases/limits.h"
#include "bench/cost.h"

enum { HOUR_MS = 3600000, LIMITS = 3, LIMIT = 100 };

static const char several_script[] =
    "for i = 1, #KEYS do\n"
    "  if (tonumber(redis.call('GET', KEYS[i])) or 0) >= tonumber(ARGV[2 * i - 1]) then\n"
    "    return -i\n"
    "  end\n"
    "end\n"
    "for i = 1, #KEYS do\n"
    "  if redis.call('INCR', KEYS[i]) == 1 then redis.call('EXPIRE', KEYS[i], ARGV[2 * i]) end\n"
    "end\n"
    "return 1\n";

static const char blocking_script[] =
    "if redis.call('EXISTS', KEYS[2]) == 1 then return -1 end\n"
    "local count = redis.call('INCR', KEYS[1])\n"
    "if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end\n"
    "if count > tonumber(ARGV[2]) then redis.call('SET', KEYS[2], 1, 'EX', ARGV[3]) end\n"
    "return count\n";

static const char two_windows_script[] =
    "local used = (redis.call('GET', KEYS[2]) or 0) * ARGV[3] + (redis.call('GET', KEYS[1]) or 0)\n"
    "if used >= tonumber(ARGV[1]) then return -1 end\n"
    "if redis.call('INCR', KEYS[1]) == 1 then redis.call('EXPIRE', KEYS[1], ARGV[2]) end\n"
    "return ARGV[1] - used\n";

typedef struct {
    pat_ratelimit *limiters[LIMITS];
    pat_str sha;
} several_case;

static bool is_allowed(const redisReply *reply, size_t nth) {
    return bench_is_integer(reply, nth) && reply->integer > 0;
}

static size_t append_several(const void *arg, uint64_t i, redisContext *context) {
    const pat_str subject = bench_subject(i, BENCH_SUBJECTS), limit = pat_cstr("100");
    bench_key_buffer keys[LIMITS];
    BENCH_APPEND(context, pat_cstr("EVALSHA"), ((const several_case *)arg)->sha, pat_cstr("3"),
                 bench_key(&keys[0], "by-hand:1h:", subject),
                 bench_key(&keys[1], "by-hand:2h:", subject),
                 bench_key(&keys[2], "by-hand:3h:", subject), limit, pat_cstr("3600"), limit,
                 pat_cstr("7200"), limit, pat_cstr("10800"));
    return 1;
}

static pat_op build_several(const void *arg, uint64_t i, void *verdicts) {
    const several_case *self = arg;
    pat_charge charges[LIMITS];
    for (size_t k = 0; k < LIMITS; k++)
        charges[k] = (pat_charge){self->limiters[k], bench_subject(i, BENCH_SUBJECTS), 1};
    return ratelimit_check_all(charges, LIMITS, verdicts);
}

static bool all_are_allowed(const void *arg, uint64_t i, void *verdicts) {
    (void)arg, (void)i;
    return ((const pat_verdicts *)verdicts)->allowed;
}

static void count_several(void) {
    static const bench_commands by_hand = {{{append_several, is_allowed}}};
    static const bench_ops library = {sizeof(pat_verdicts),
                                      {{.build = build_several, .check = all_are_allowed}}};
    several_case self = {.sha = pat_cstr(bench_script(several_script))};
    for (size_t k = 0; k < LIMITS; k++) {
        const pat_ratelimit_options options = {.name = "bench",
                                               .algorithm = PAT_FIXED_WINDOW,
                                               .limit = LIMIT,
                                               .window_ms = HOUR_MS * ((int64_t)k + 1)};
        self.limiters[k] = BENCH_MAKE(pat_ratelimit_new, &options);
    }
    bench_cost((bench_cost_row){.name = "several",
                                .title = "Three fixed windows at once, against a script",
                                .work = {&by_hand, &library, &self},
                                .reset = bench_flush});
    for (size_t k = 0; k < LIMITS; k++)
        pat_ratelimit_free(self.limiters[k]);
}

static size_t append_blocking(const void *arg, uint64_t i, redisContext *context) {
    const limit_case *self = arg;
    const pat_str subject = bench_subject(i, self->subjects);
    bench_key_buffer count, block;
    BENCH_APPEND(context, pat_cstr("EVALSHA"), self->sha, pat_cstr("2"),
                 bench_key(&count, "by-hand:", subject),
                 bench_key(&block, "by-hand:block:", subject), self->window, self->limit,
                 pat_cstr("600"));
    return 1;
}

/* The caller works out which windows these are, and what the earlier one weighs. */
static size_t append_two_windows(const void *arg, uint64_t i, redisContext *context) {
    const limit_case *self = arg;
    const pat_str subject = bench_subject(i, self->subjects);
    bench_key_buffer current, earlier;
    BENCH_APPEND(context, pat_cstr("EVALSHA"), self->sha, pat_cstr("2"),
                 bench_key(&current, "by-hand:500001:", subject),
                 bench_key(&earlier, "by-hand:500000:", subject), self->limit, pat_cstr("7200"),
                 pat_cstr("0.375"));
    return 1;
}

static void count_check(pat_ratelimit_options options, const char *script,
                        const bench_commands *by_hand, bench_cost_row row) {
    options.limit = LIMIT;
    options.window_ms = HOUR_MS;
    limit_case limit = limit_case_new(options, BENCH_SUBJECTS);
    limit.sha = pat_cstr(bench_script(script));
    row.work = (bench_case){by_hand, limit_checks(&limit).library, &limit};
    row.reset = bench_flush;
    bench_cost(row);
    pat_ratelimit_free(limit.limiter);
}

BENCH_GROUP(combined_limits) {
    static const bench_commands blocking = {{{append_blocking, is_allowed}}},
                                two_windows = {{{append_two_windows, is_allowed}}};
    count_several();
    count_check(
        (pat_ratelimit_options){.algorithm = PAT_FIXED_WINDOW, .block_ms = 600000}, blocking_script,
        &blocking,
        (bench_cost_row){.name = "blocks", .title = "Fixed window with blocks, against a script"});
    count_check((pat_ratelimit_options){.algorithm = PAT_SLIDING_COUNTER}, two_windows_script,
                &two_windows,
                (bench_cost_row){.name = "sliding_counter",
                                 .title = "Sliding counter, against a script over two windows"});
}
