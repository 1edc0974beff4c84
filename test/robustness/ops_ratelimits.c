#include "catalogue.h"

#include "support/fake_clock.h"

HANDLE_TYPE(pat_ratelimit)
HANDLE_TYPE(pat_deny_cache)
HANDLE_TYPE(pat_fallback)

enum { ALGORITHMS = 4 };

static const pat_ratelimit *limiter, *other, *monthly;
static pat_verdict spent;

/* Each algorithm plain, and then with all that adds to a reply or to what is done with it. */
static void open_handles(size_t variant) {
    static fake_clock clock;
    pat_ratelimit_options options = {.name = "api",
                                     .algorithm = (pat_ratelimit_algorithm)(variant % ALGORITHMS),
                                     .limit = 10,
                                     .window_ms = PAT_MAX_DURATION_MS / 100};
    if (variant >= ALGORITHMS) {
        options.window_ms = HOUR_MS;
        options.clock = fake_clock_start(&clock, NEW_YEAR_MS);
        options.block_ms = MINUTE_MS;
        options.fail_open = variant % 2;
        options.deny_cache = HANDLE(pat_deny_cache, 16);
        options.fallback = options.fail_open ? NULL : HANDLE(pat_fallback, 16);
    }
    limiter = HANDLE(pat_ratelimit, &options);
    options.name = "other";
    options.limit = variant % 2 ? PAT_MAX_QUOTA : PAT_OFF;
    other = HANDLE(pat_ratelimit, &options);
    options.algorithm = PAT_FIXED_WINDOW;
    options.limit = 10;
    options.window_ms = 0;
    options.period = PAT_MONTHLY;
    options.anchor_ms = NEW_YEAR_MS - DAY_MS;
    monthly = HANDLE(pat_ratelimit, &options);
}

static void fill(void) {
    store(pat_ratelimit_check(limiter, S("ann"), 6, &spent));
    for (int i = 0; i < 2; i++) /* The second is denied, which a cache remembers. */
        store(pat_ratelimit_check(limiter, S("bob"), 10, NULL));
}

static pat_op check_both(int64_t cost, pat_verdicts *out) {
    const pat_charge charges[] = {{other, S("ann"), 1}, {limiter, S("ann"), cost}};
    return pat_ratelimit_check_all(charges, 2, out);
}

STAGE(2 * ALGORITHMS, open_handles, fill)

OPERATION(a_verdict, pat_ratelimit_check(limiter, S("ann"), 0, out))
OPERATION(a_verdict, pat_ratelimit_check(limiter, S("ann"), 1, out))
OPERATION(a_verdict, pat_ratelimit_check(limiter, S("ann"), 5, out))
OPERATION(a_verdict, pat_ratelimit_check(limiter, S("ann"), 11, out))
OPERATION(a_verdict, pat_ratelimit_check(limiter, S("bob"), 10, out))
OPERATION(a_verdict, pat_ratelimit_check(other, S("ann"), PAT_MAX_QUOTA, out))
OPERATION(some_verdicts, pat_ratelimit_check_all(&(pat_charge){limiter, S("ann"), 1}, 1, out))
OPERATION(some_verdicts, check_both(1, out))
OPERATION(some_verdicts, check_both(5, out))
OPERATION(a_verdict, pat_ratelimit_check(monthly, S("ann"), 1, out))
OPERATION(a_verdict, pat_ratelimit_peek(limiter, S("ann"), 1, out))
OPERATION(a_verdict, pat_ratelimit_peek(limiter, S("ann"), 5, out))
OPERATION(a_verdict, pat_ratelimit_wait(limiter, S("ann"), 1, 1, out))
OPERATION(a_verdict, pat_ratelimit_wait(limiter, S("ann"), 5, 1, out))
OPERATION(a_verdict, pat_ratelimit_settle(limiter, S("ann"), &spent, 2, out))
OPERATION(a_verdict, pat_ratelimit_settle(limiter, S("ann"), &spent, 20, out))
OPERATION(nothing, pat_ratelimit_refund(limiter, S("ann"), &spent, 2))
OPERATION(nothing, pat_ratelimit_reset(limiter, S("ann")))
OPERATION(nothing, pat_ratelimit_block(limiter, S("ann"), PAT_FOREVER))
OPERATION(a_flag, pat_ratelimit_unblock(limiter, S("ann"), out))
