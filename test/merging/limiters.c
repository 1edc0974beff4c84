#include "family.h"

#include <inttypes.h>

enum { ALGORITHMS = 4, CLOCKS = 2, VARIANTS = 11 };

/* The variants of an algorithm and a clock share their keys, except for the last five. */
static pat_ratelimit *handles[CLOCKS][ALGORITHMS][VARIANTS];
static pat_verdict spent[CLOCKS][ALGORITHMS];

/* On the server's clock the window is so long that nothing comes back during a run. */
static void open_handles(void) {
    static const pat_ratelimit_options variants[VARIANTS] = {
        {.limit = LOWEST_LIMIT},
        {.limit = 40},
        {.limit = LOWEST_LIMIT, .blocks = true},
        {.limit = 20, .block_ms = DAY_MS},
        {.limit = HIGHEST_LIMIT, .fail_open = true},
        {.limit = 0},
        {.limit = LOWEST_LIMIT, .group = "all"},
        {.limit = LOWEST_LIMIT, .shards = 2},
        {.limit = LOWEST_LIMIT, .blocks = true, .key_template = "old:{:<subject>}:<window>"},
        {.limit = LOWEST_LIMIT, .anchor_ms = NEW_YEAR_MS - 1},
        {.limit = LOWEST_LIMIT, .anchor_ms = NEW_YEAR_MS - 2}};
    for (size_t clock = 0; clock < CLOCKS; clock++) {
        for (size_t algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
            for (size_t i = 0; i < VARIANTS; i++) {
                pat_ratelimit_options options = variants[i];
                options.name = clock ? "limit" : "timed-limit";
                options.algorithm = (pat_ratelimit_algorithm)algorithm;
                options.window_ms = clock ? HOUR_MS : 3650 * DAY_MS;
                options.burst = algorithm == PAT_TOKEN_BUCKET && i == 1 ? 7 : 0;
                if (algorithm != PAT_FIXED_WINDOW) {
                    options.key_template = NULL;
                    options.anchor_ms = 0;
                }
                if (clock)
                    options.clock = shared_clock();
                handles[clock][algorithm][i] = MUST_MAKE(pat_ratelimit_new, &options);
            }
        }
    }
}

static void close_handles(void) {
    for (size_t clock = 0; clock < CLOCKS; clock++)
        for (size_t algorithm = 0; algorithm < ALGORITHMS; algorithm++)
            for (size_t i = 0; i < VARIANTS; i++)
                pat_ratelimit_free(handles[clock][algorithm][i]);
}

static void fill(void) {
    for (size_t clock = 0; clock < CLOCKS; clock++)
        for (size_t algorithm = 0; algorithm < ALGORITHMS; algorithm++)
            RUN_OK(db, ratelimit_check(handles[clock][algorithm][0], subject_at(0), 3,
                                       &spent[clock][algorithm]));
}

static void as_verdict(void *result, record *out) {
    const pat_verdict *const it = result;
    note(out,
         "allowed %d never %d blocked %d degraded %d, %" PRId64 " of %" PRId64
         " left, spent %" PRId64 "; ",
         it->allowed, it->never, it->blocked, it->degraded, it->remaining, it->limit, it->spent);
    note_time(out, it->retry_after_ms);
    note_time(out, it->reset_after_ms);
    note_time(out, it->more_after_ms);
}

static void as_verdicts(void *result, record *out) {
    pat_verdicts *const it = result;
    note(out, "allowed %d: ", it->allowed);
    note_time(out, it->retry_after_ms);
    for (size_t i = 0; i < it->count; i++)
        as_verdict(&it->each[i], out);
}

static pat_op draw(rng *random, call *self) {
    static const int64_t costs[] = {1, 1, 1, 1, 1, 1, 2, 2, 5, 0, 13, PAT_MAX_QUOTA};
    /* A sliding window has an entry for each millisecond, and searches only if there are several.
     */
    const int64_t clock = rng_between(random, 0, CLOCKS - 1) || needs_equal_commands;
    const int64_t algorithm = rng_between(random, 0, ALGORITHMS - 1);
    pat_ratelimit *const *const variants = handles[clock][algorithm];
    const pat_ratelimit *const limiter =
        variants[rng_chance(random, 40) ? 0 : rng_between(random, 0, VARIANTS - 1)];
    const pat_str subject = any_subject(random);
    const int64_t cost = PICK(random, costs);
    const pat_charge charges[] = {{limiter, subject, cost},
                                  {handles[clock][(algorithm + 1) % ALGORITHMS][1], subject, 1}};
    switch (rng_between(random, 0, 43)) {
    case 0:
        return CALL(self, bool, as_nothing, ratelimit_reset(limiter, subject));
    case 1:
        return CALL(self, bool, as_nothing, ratelimit_block(variants[2], subject, HOUR_MS));
    case 2:
        return CALL(self, bool, as_flag, ratelimit_unblock(variants[2], subject, out));
    case 3:
        return CALL(self, bool, as_nothing,
                    ratelimit_refund(variants[0], subject_at(0), &spent[clock][algorithm], 1));
    case 4:
    case 5:
    case 6:
        return CALL(self, pat_verdicts, as_verdicts, ratelimit_check_all(charges, 2, out));
    case 7:
        return CALL(self, pat_verdict, as_verdict, pat_ratelimit_peek(limiter, subject, cost, out));
    case 8:
    case 9:
        return CALL(self, pat_verdict, as_verdict,
                    pat_ratelimit_wait(limiter, subject, cost, 0, out));
    case 10:
        return CALL(self, pat_verdict, as_verdict,
                    pat_ratelimit_settle(variants[0], subject_at(0), &spent[clock][algorithm],
                                         cost % 7, out));
    default:
        return CALL(self, pat_verdict, as_verdict, ratelimit_check(limiter, subject, cost, out));
    }
}

static pat_op probe(size_t index, call *self) {
    if (index / SUBJECTS == ALGORITHMS)
        return (pat_op){0};
    return CALL(
        self, pat_verdict, as_verdict,
        ratelimit_check(handles[0][index / SUBJECTS][1], subject_at(index % SUBJECTS), 0, out));
}

const family limiters = {"limiters", open_handles, close_handles, fill, draw, probe};
