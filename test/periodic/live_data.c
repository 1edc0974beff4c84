/* What counters, totals, unique counts and sets have in common when keep_periods changes, the
 * server's clock steps, or a key disappears. */
#include "support/stepped_server.h"
#include "support/test.h"

#include <time.h>

#define ANN S("ann")

enum { COUNTER, BOUNDED_COUNTER, TOTALS, UNIQUES, SETS, KINDS };

static stepped_server redis;

static void setup(void) {
    redis = stepped_server_start(NULL);
    db = MUST_MAKE(pat_client_new,
                   &(pat_client_options){.url = redis.server->url, .timeout_ms = PATIENCE_MS});
}

static void teardown(void) {
    pat_client_free(db);
    server_free(redis.server);
}

FIXTURE(setup, teardown)

/* Daily, on this machine's clock. */
typedef struct {
    int kind;
    int64_t keep_periods, pinned_ms;
} setting;

/* Adds one, with member where there are members, and yields the count. */
static pat_status add(setting with, const char *member, int64_t *count) {
#define OPTIONS \
    .name = "n", .period = PAT_DAILY, .keep_periods = with.keep_periods, .pinned_ms = with.pinned_ms
    pat_counter *const counter =
        MUST_MAKE(pat_counter_new,
                  &(pat_counter_options){OPTIONS, .bounds.has_min = with.kind == BOUNDED_COUNTER});
    pat_uniques *const uniques = MUST_MAKE(pat_uniques_new, &(pat_uniques_options){OPTIONS});
    pat_membership *const sets = MUST_MAKE(pat_membership_new, &(pat_membership_options){OPTIONS});
#undef OPTIONS
    const pat_str one = pat_cstr(member);
    pat_op ops[2];
    if (with.kind == UNIQUES) {
        ops[0] = uniques_add(uniques, ANN, &one, 1);
        ops[1] = uniques_count(uniques, ANN, 1, count);
    } else if (with.kind == SETS) {
        ops[0] = membership_add(sets, ANN, &one, 1, NULL);
        ops[1] = membership_count(sets, ANN, count);
    } else if (with.kind == TOTALS) {
        ops[0] = counter_add_totals(counter, ANN, &(pat_total){ANN, 1}, 1, NULL);
        ops[1] = counter_get_totals(counter, ANN, &ANN, 1, count);
    } else {
        ops[0] = counter_add(counter, ANN, 1, NULL);
        ops[1] = counter_get(counter, ANN, count);
    }
    pat_counter_free(counter);
    pat_uniques_free(uniques);
    pat_membership_free(sets);
    return pat_run_all(db, ops, COUNT_OF(ops), NULL);
}

static void expect_count(setting with, const char *member, int64_t wanted) {
    int64_t count;
    EXPECT_STATUS(add(with, member, &count), PAT_OK);
    EXPECT_INT(count, wanted);
}

/* Handles are pinned, so that midnight cannot come between two calls. */
static int64_t today_ms(void) {
    return (int64_t)time(NULL) * SECOND_MS / DAY_MS * DAY_MS;
}

/* When the only key expires. */
static int64_t expiry_ms(void) {
    EXPECT_INT(server_integer(redis.server, "DBSIZE"), 1);
    return server_integer(redis.server, "PEXPIRETIME %s", server_text(redis.server, "RANDOMKEY"));
}

static int64_t end_of(setting with) {
    return with.pinned_ms + with.keep_periods * DAY_MS + 10 * MINUTE_MS;
}

TEST(a_new_keep_periods_applies_to_new_keys, .rows = 2 * KINDS) {
    const setting before = {row / 2, 10, today_ms()},
                  after = {row / 2, row % 2 ? 20 : 5, before.pinned_ms};
    expect_count(before, "a", 1);
    expect_count(after, "b", 2);
    EXPECT_INT(expiry_ms(), end_of(before));
    server_do(redis.server, "FLUSHDB");
    expect_count(after, "c", 1);
    EXPECT_INT(expiry_ms(), end_of(after));
}

TEST(a_lowered_keep_periods_refuses_the_periods_that_it_drops, .rows = KINDS) {
    const int64_t last_week_ms = today_ms() - 7 * DAY_MS;
    int64_t count;
    expect_count((setting){row, 10, last_week_ms}, "a", 1);
    EXPECT_STATUS(add((setting){row, 5, last_week_ms}, "b", &count), PAT_EINVAL);
    expect_count((setting){row, 10, last_week_ms}, "c", 2);
}

TEST(a_step_changes_neither_the_count_nor_its_expiry, .rows = 2 * KINDS) {
    const setting with = {row / 2, 10, today_ms()};
    stepped_server_set_offset(&redis, row % 2 ? 3 * DAY_MS : -30 * DAY_MS);
    expect_count(with, "a", 1);
    stepped_server_set_offset(&redis, 0);
    expect_count(with, "b", 2);
    EXPECT_INT(expiry_ms(), end_of(with));
}

TEST(a_lost_key_starts_again_with_its_expiry, .rows = KINDS) {
    const setting with = {row, 10, today_ms()};
    expect_count(with, "a", 1);
    server_do(redis.server, "FLUSHDB");
    expect_count(with, "b", 1);
    EXPECT_INT(expiry_ms(), end_of(with));
}
