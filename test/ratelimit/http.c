/* Response headers, and addresses as subjects. */
#include "rig.h"

#include <arpa/inet.h>

enum { ALL_STYLES = PAT_HEADERS_DRAFT_10 | PAT_HEADERS_X };

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static pat_str joined(const pat_headers *headers) {
    const char *lines = "";
    for (size_t i = 0; i < headers->count; i++)
        lines =
            text("%s%s: %s\n", lines, headers->fields[i].name.ptr, headers->fields[i].value.ptr);
    return pat_cstr(lines);
}

static pat_str headers_of(pat_verdict verdict, unsigned styles) {
    char buffer[256];
    pat_headers headers;
    EXPECT_STATUS(
        pat_ratelimit_headers(limiter, &verdict, styles, buffer, sizeof buffer, &headers, NULL),
        PAT_OK);
    return joined(&headers);
}

TEST(each_style_has_its_headers) {
    use(per_minute(PAT_TOKEN_BUCKET, 10));
    const pat_verdict verdict = check(4);
    EXPECT_STR(headers_of(verdict, 0), S(""));
    EXPECT_STR(headers_of(verdict, PAT_HEADERS_DRAFT_10),
               S("RateLimit-Policy: \"api\";q=10;w=60\nRateLimit: \"api\";r=6;t=6\n"));
    EXPECT_STR(headers_of(check(8), PAT_HEADERS_X),
               S("Retry-After: 12\nX-RateLimit-Limit: 10\nX-RateLimit-Remaining: 6\n"
                 "X-RateLimit-Reset: 24\n"));
}

TEST(retry_after_is_rounded_up, .rows = 3) {
    static const int algorithms[] = {PAT_SLIDING_WINDOW, PAT_FIXED_WINDOW, PAT_TOKEN_BUCKET};
    pat_ratelimit_options options = per_minute(algorithms[row], 1);
    options.window_ms = 10 * SECOND_MS;
    use(options);
    check(1);
    clock_now.now_ms = NEW_YEAR_MS + 8600;
    EXPECT_STR(headers_of(check(1), 0), S("Retry-After: 2\n"));
    clock_now.now_ms = NEW_YEAR_MS + 9999;
    EXPECT_STR(headers_of(check(1), 0), S("Retry-After: 1\n"));
    clock_now.now_ms = NEW_YEAR_MS + 10000;
    EXPECT(check(1).allowed);
}

TEST(a_name_cannot_inject_a_header) {
    pat_ratelimit_options options = per_minute(PAT_FIXED_WINDOW, 1);
    options.policy = "a\"\\\r\nX: \x7f\x80";
    use(options);
    EXPECT_STR(headers_of(check(0), PAT_HEADERS_DRAFT_10),
               S("RateLimit-Policy: \"a\\\"\\\\%0d%0aX: %7f%80\";q=1;w=60\n"
                 "RateLimit: \"a\\\"\\\\%0d%0aX: %7f%80\";r=1;t=0\n"));
}

TEST(what_is_not_known_is_not_told) {
    use(per_minute(PAT_FIXED_WINDOW, PAT_OFF));
    EXPECT_STR(headers_of(check(1), ALL_STYLES), S(""));
    use(per_minute(PAT_FIXED_WINDOW, 1));
    EXPECT_STR(headers_of((pat_verdict){.allowed = true, .degraded = true}, ALL_STYLES), S(""));
    EXPECT_STR(headers_of((pat_verdict){0}, ALL_STYLES), S(""));
}

TEST(a_buffer_holds_all_headers_or_none) {
    pat_ratelimit_options options = per_minute(PAT_SLIDING_WINDOW, PAT_MAX_QUOTA);
    options.window_ms = PAT_MAX_DURATION_MS;
    options.policy = text("%030d", 0);
    use(options);
    check(1);
    const pat_verdict verdict = check(PAT_MAX_QUOTA);
    const pat_str whole = headers_of(verdict, ALL_STYLES);
    pat_headers headers = {0};
    for (size_t size = 1; headers.count == 0; size++) {
        char *const buffer = allocate(size);
        const pat_status status =
            pat_ratelimit_headers(limiter, &verdict, ALL_STYLES, buffer, size, &headers, NULL);
        EXPECT_STATUS(status, headers.count > 0 ? PAT_OK : PAT_EINVAL);
        EXPECT_STR(joined(&headers), status == PAT_OK ? whole : S(""));
        free(buffer);
    }
    char buffer[256];
    EXPECT_STATUS(pat_ratelimit_headers(limiter, &verdict, 0, NULL, 0, &headers, NULL), PAT_EINVAL);
    EXPECT_STATUS(pat_ratelimit_headers(NULL, &verdict, 0, buffer, 256, &headers, NULL),
                  PAT_EINVAL);
    EXPECT_STATUS(pat_ratelimit_headers(limiter, NULL, 0, buffer, 256, &headers, NULL), PAT_EINVAL);
    EXPECT_STATUS(pat_ratelimit_headers(limiter, &verdict, 4, buffer, 256, &headers, NULL),
                  PAT_EINVAL);
}

TEST(several_limits_are_listed_and_the_decisive_one_is_shown) {
    pat_ratelimit_options daily = per_minute(PAT_FIXED_WINDOW, 3);
    daily.window_ms = DAY_MS;
    daily.policy = "daily";
    const pat_charge charges[] = {{use(per_minute(PAT_SLIDING_WINDOW, 10)), ANN, 2},
                                  {use(daily), ANN, 2}};
    pat_verdicts verdicts;
    for (int i = 0; i < 2; i++)
        RUN_OK(db, ratelimit_check_all(charges, 2, &verdicts));
    char buffer[256];
    pat_headers headers;
    EXPECT_STATUS(pat_ratelimit_headers_all(charges, &verdicts, ALL_STYLES, buffer, sizeof buffer,
                                            &headers, NULL),
                  PAT_OK);
    EXPECT_STR(joined(&headers), S("Retry-After: 86400\n"
                                   "RateLimit-Policy: \"api\";q=10;w=60, \"daily\";q=3;w=86400\n"
                                   "RateLimit: \"api\";r=8;t=60, \"daily\";r=1;t=86400\n"
                                   "X-RateLimit-Limit: 3\n"
                                   "X-RateLimit-Remaining: 1\n"
                                   "X-RateLimit-Reset: 86400\n"));
}

TEST(policies_of_one_name_are_told_apart) {
    static const int64_t windows_ms[] = {SECOND_MS, DAY_MS, 250, 250};
    pat_charge charges[COUNT_OF(windows_ms)];
    for (size_t i = 0; i < COUNT_OF(charges); i++) {
        pat_ratelimit_options options = per_minute((int)i, 10);
        options.window_ms = windows_ms[i];
        charges[i] = (pat_charge){use(options), ANN, 0};
    }
    pat_verdicts verdicts;
    RUN_OK(db, ratelimit_check_all(charges, COUNT_OF(charges), &verdicts));
    char buffer[512];
    pat_headers headers;
    EXPECT_STATUS(pat_ratelimit_headers_all(charges, &verdicts, PAT_HEADERS_DRAFT_10, buffer,
                                            sizeof buffer, &headers, NULL),
                  PAT_OK);
    EXPECT_STR(joined(&headers),
               S("RateLimit-Policy: \"api-1s\";q=10;w=1, \"api-86400s\";q=10;w=86400, "
                 "\"api-250ms-3\";q=10;w=1, \"api-250ms-4\";q=10;w=1\n"
                 "RateLimit: \"api-1s\";r=10;t=0, \"api-86400s\";r=10;t=0, "
                 "\"api-250ms-3\";r=10;t=0, \"api-250ms-4\";r=10;t=0\n"));
}

TEST(remaining_never_exceeds_a_buckets_quota) {
    pat_ratelimit_options options = per_minute(PAT_TOKEN_BUCKET, 10);
    options.burst = 50;
    use(options);
    EXPECT_STR(headers_of(check(1), ALL_STYLES),
               S("RateLimit-Policy: \"api\";q=50;w=300\nRateLimit: \"api\";r=49;t=6\n"
                 "X-RateLimit-Limit: 50\nX-RateLimit-Remaining: 49\nX-RateLimit-Reset: 6\n"));
    options.burst = 5;
    use(options);
    EXPECT_STR(headers_of(check(0), PAT_HEADERS_DRAFT_10),
               S("RateLimit-Policy: \"api\";q=10;w=60\nRateLimit: \"api\";r=4;t=6\n"));
}

TEST(addresses_become_subjects) {
    static const char *const cases[][2] = {
        {"::ffff:192.0.2.7", "192.0.2.7"},
        {"2001:db8:1:2:3:4:5:6", "2001:db8:1:2::/64"},
        {"2001:db8:1:3::1", "2001:db8:1:3::/64"},
        {"ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff", "ffff:ffff:ffff:ffff::/64"},
        {"64:ff9b::192.0.2.1", "192.0.2.1"},
        {"64:ff9b::198.51.100.2", "198.51.100.2"},
        {"64:ff9b:1::192.0.2.1", "192.0.2.1"},
        {"64:ff9b:1:fffe::192.0.2.1", "192.0.2.1"},
        {"64:ff9b:1:0:c0:2:100:0", "64:ff9b:1:0:c0:2:100:0"},
        {"64:ff9b:2::192.0.2.1", "64:ff9b:2::/64"},
        {"::ffff:0:192.0.2.7", "192.0.2.7"},
        {"::192.0.2.7", "192.0.2.7"},
        {"2002:c000:207:5::1", "192.0.2.7"},
        {"2001:0:4136:e378:8000:63bf:3fff:fdd2", "192.0.2.45"},
        {"::1", "::/64"}};
    pat_address_text room;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = 80};
        EXPECT_INT(inet_pton(AF_INET6, cases[i][0], &six.sin6_addr), 1);
        EXPECT_STR(pat_address_subject((struct sockaddr *)&six, &room), pat_cstr(cases[i][1]));
    }
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_addr = {htonl(0xc0000207)}};
    EXPECT_STR(pat_address_subject((struct sockaddr *)&four, &room), S("192.0.2.7"));
    EXPECT_STR(pat_address_subject(&(struct sockaddr){.sa_family = AF_UNIX}, &room), S("local"));
    EXPECT_STR(pat_address_subject(NULL, &room), S("local"));
}
