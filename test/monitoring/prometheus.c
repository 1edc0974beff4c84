/* Statistics as Prometheus text. */
#include "support/test.h"

static char page[3 * 8192];
static pat_error err;

static pat_status format(const pat_stats *stats, const char *const *names, size_t count) {
    return pat_stats_prometheus(stats, names, count, page, sizeof page, &err);
}

static int occurrences(const char *line) {
    int count = 0;
    for (const char *at = page; (at = strstr(at, line)) != NULL; at++)
        count += at == page || at[-1] == '\n';
    return count;
}

TEST(every_figure_has_its_sample) {
    const pat_stats stats = {.operations = {[PAT_OK] = UINT64_MAX, [PAT_EINDOUBT] = 2},
                             .round_trips = 3,
                             .fused = 4,
                             .retries = 5,
                             .backlog = 6,
                             .degraded = 7,
                             .latency = {[0] = 1, [3] = 10, [PAT_LATENCY_BUCKETS - 1] = 100},
                             .latency_sum_us = 300000050};
    static const char *const lines[] = {
        "# TYPE patterns_operations_total counter",
        "patterns_operations_total{status=\"PAT_OK\"} 18446744073709551615",
        "patterns_operations_total{status=\"PAT_EINDOUBT\"} 2",
        "patterns_operations_total{status=\"PAT_EPROTOCOL\"} 0",
        "patterns_round_trips_total 3",
        "patterns_fused_operations_total 4",
        "patterns_retries_total 5",
        "patterns_backlog_operations 6",
        "patterns_degraded_verdicts_total 7",
        "# TYPE patterns_operation_duration_seconds histogram",
        "patterns_operation_duration_seconds_bucket{le=\"0.0001\"} 1",
        "patterns_operation_duration_seconds_bucket{le=\"0.0005\"} 1",
        "patterns_operation_duration_seconds_bucket{le=\"0.001\"} 11",
        "patterns_operation_duration_seconds_bucket{le=\"2.5\"} 11",
        "patterns_operation_duration_seconds_bucket{le=\"+Inf\"} 111",
        "patterns_operation_duration_seconds_sum 300.00005",
        "patterns_operation_duration_seconds_count 111"};
    EXPECT_STATUS(format(&stats, NULL, 1), PAT_OK);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        ck_assert_msg(occurrences(text("%s\n", lines[i])) == 1, "%s", lines[i]);
}

TEST(several_clients_share_each_family_and_their_names_stay_text) {
    const pat_stats stats[] = {{.retries = 1}, {.retries = 2, .latency_sum_us = 10000000}};
    EXPECT_STATUS(format(stats, (const char *const[]){"caf\xc3\xa9", "a\"} 9\nb\\"}, 2), PAT_OK);
    EXPECT_INT(occurrences("# TYPE patterns_retries_total counter\n"
                           "patterns_retries_total{client=\"caf\xc3\xa9\"} 1\n"
                           "patterns_retries_total{client=\"a\\\"} 9\\nb\\\\\"} 2\n"),
               1);
    EXPECT_INT(
        occurrences("patterns_operations_total{client=\"caf\xc3\xa9\",status=\"PAT_OK\"} 0\n"), 1);
    EXPECT(strstr(page, "_sum{client=\"caf\xc3\xa9\"} 0\n") && strstr(page, "\\\\\"} 10\n"));
}

TEST(the_stated_size_holds_the_largest_page) {
    pat_stats stats;
    char name[65] = "";
    memset(&stats, 0x0f, sizeof stats);
    memset(name, '"', sizeof name - 1);
    EXPECT_STATUS(pat_stats_prometheus(&stats, (const char *const[]){name}, 1, page, 8192, &err),
                  PAT_OK);
}

TEST(bad_arguments_leave_the_page_empty) {
    const pat_stats stats[2] = {0};
    EXPECT_STATUS(pat_stats_prometheus(stats, NULL, 1, page, 100, &err), PAT_EINVAL);
    EXPECT_MENTIONS(err, "are needed");
    EXPECT_INT(page[0], 0);
    EXPECT_STATUS(format(NULL, NULL, 1), PAT_EINVAL);
    EXPECT_STATUS(format(stats, NULL, 2), PAT_EINVAL);
    EXPECT_STATUS(format(stats, (const char *const[]){"a", "a"}, 2), PAT_EINVAL);
    EXPECT_MENTIONS(err, "the same");
    static const char *const bad_names[] = {NULL, "caf\xe9", "\xc0\xa2", "\xed\xa0\x80"};
    for (size_t i = 0; i < COUNT_OF(bad_names); i++) {
        EXPECT_STATUS(format(stats, &bad_names[i], 1), PAT_EINVAL);
        EXPECT_MENTIONS(err, "UTF-8");
    }
}
