/* The same two bursts, either side of a minute's end, meet a fixed and a sliding window. */
#include "lesson.h"

enum { LIMIT = 100, MINUTE_MS = 60000 };

/* The lesson sets the time, so that it need not wait for a minute to end. */
static int64_t read_clock(void *now_ms) {
    return *(const int64_t *)now_ms;
}

static int burst(const pat_ratelimit *limiter) {
    int allowed = 0;
    for (int i = 0; i < LIMIT; i++) {
        pat_verdict verdict;
        run(pat_ratelimit_check(limiter, pat_cstr("mallory"), 1, &verdict));
        allowed += verdict.allowed;
    }
    return allowed;
}

static int allowed_across_the_boundary(pat_ratelimit_algorithm algorithm) {
    const int64_t noon_ms = INT64_C(1767268800000);
    int64_t now_ms = noon_ms - 1000;
    const pat_ratelimit_options options = {.name = "lesson",
                                           .algorithm = algorithm,
                                           .limit = LIMIT,
                                           .window_ms = MINUTE_MS,
                                           .clock = {read_clock, &now_ms}};
    pat_ratelimit *limiter = made(pat_ratelimit_new(&options, &err));

    const int before = burst(limiter);
    now_ms = noon_ms + 1000;
    const int after = burst(limiter);
    printf("  %d allowed at 11:59:59, and %d at 12:00:01\n", before, after);
    pat_ratelimit_free(limiter);
    return before + after;
}

int main(void) {
    lesson_begin("Lesson 2: a burst at the boundary passes a fixed window, but not a sliding one");
    puts("The limit is 100 a minute. A client sends 100 just before noon, and 100 just after.");

    puts("A fixed window starts a new count at noon:");
    claim(allowed_across_the_boundary(PAT_FIXED_WINDOW) == 2 * LIMIT,
          "twice the limit got through in two seconds");

    puts("A sliding window counts the last 60 seconds, whenever it is asked:");
    claim(allowed_across_the_boundary(PAT_SLIDING_WINDOW) == LIMIT,
          "exactly the limit got through");

    return lesson_end("So the sliding window is the default. The fixed one is cheaper, and suits\n"
                      "quotas that are meant to renew on the clock.");
}
