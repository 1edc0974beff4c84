/* What a client tells of its operations: the hook, the histogram and CLIENT LIST. */
#include "support/test.h"

static server *redis;
static proxy *wire;
static pat_client *client;
static pat_ratelimit *limiter;
static pat_operation_info last;
static int reports;
static pat_error nested;

static void remember(const pat_operation_info *info, void *arg) {
    EXPECT(arg == &last);
    last = *info;
    last.handle_name = pat_cstr(text("%.*s", (int)info->handle_name.len, info->handle_name.ptr));
    reports++;
}

static void use_options(pat_client_options options) {
    pat_client_free(client);
    options.url = proxy_url(wire);
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : PATIENCE_MS;
    options.on_operation = options.on_operation ? options.on_operation : remember;
    options.operation_arg = &last;
    client = MUST_MAKE(pat_client_new, &options);
}

static void setup(void) {
    const pat_ratelimit_options options = {
        .name = "app:api", .limit = 100, .window_ms = 60000, .fail_open = true};
    redis = server_start(NULL);
    wire = proxy_start(redis);
    limiter = MUST_MAKE(pat_ratelimit_new, &options);
    use_options((pat_client_options){0});
}

static void teardown(void) {
    pat_client_free(client);
    pat_ratelimit_free(limiter);
    proxy_free(wire);
    server_free(redis);
}

FIXTURE(setup, teardown)

static pat_op check(void) {
    return pat_ratelimit_check(limiter, S("ada"), 1, NULL);
}

static uint64_t counted_latencies(void) {
    pat_stats stats;
    uint64_t count = 0;
    pat_client_stats(client, &stats);
    for (size_t i = 0; i < PAT_LATENCY_BUCKETS; i++)
        count += stats.latency[i];
    return count;
}

TEST(each_operation_of_a_pipeline_is_reported) {
    pat_op ops[] = {pat_ping(), check(), check()};
    RUN_ALL_OK(client, ops, COUNT_OF(ops));
    EXPECT_INT(reports, 3);
    EXPECT_INT(counted_latencies(), 3);
    EXPECT_STR(pat_cstr(last.name), S("ratelimit_check"));
    EXPECT_STR(last.handle_name, S("app:api"));
    EXPECT(last.status == PAT_OK && !last.degraded && !last.waited);
    RUN_OK(client, pat_ping());
    EXPECT_STR(last.handle_name, S(""));
}

TEST(a_failure_and_a_degraded_verdict_show) {
    RUN_FAILS(client, pat_ratelimit_check(limiter, S("ada"), -1, NULL), PAT_EINVAL);
    EXPECT_STATUS(last.status, PAT_EINVAL);
    use_options((pat_client_options){.timeout_ms = 100});
    server_kill(redis);
    RUN_OK(client, check());
    EXPECT(last.status == PAT_OK && last.degraded);
}

TEST(a_duration_goes_to_the_hook_and_to_its_bucket) {
    enum { DELAY_MS = 40 };
    pat_stats stats;
    proxy_delay(wire, DELAY_MS);
    const int64_t began_ms = now_ms();
    RUN_OK(client, check());
    EXPECT_BETWEEN(last.duration_us, DELAY_MS * 1000, (now_ms() - began_ms + 1) * 1000);
    pat_client_stats(client, &stats);
    EXPECT_INT(stats.latency_sum_us, last.duration_us);
    for (size_t i = 0; i < PAT_LATENCY_BUCKETS; i++)
        EXPECT_INT(stats.latency[i],
                   last.duration_us <= pat_latency_bound_us(i) &&
                       (i == 0 || last.duration_us > pat_latency_bound_us(i - 1)));
}

TEST(waiting_as_asked_is_reported_but_is_no_latency) {
    enum { WAIT_MS = 1000 }; /* A call whose first reply takes longer than this never waits. */
    pat_locks *const lock = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app:lock"});
    pat_lease first, second;
    RUN_OK(client, pat_lock_acquire(lock, S("door"), WAIT_MS, &first));
    EXPECT(first.held && !last.waited);
    RUN_OK(client, pat_lock_acquire(lock, S("door"), WAIT_MS, &second));
    EXPECT(!second.held && last.waited && last.duration_us >= (WAIT_MS - 1) * 1000);
    EXPECT_INT(counted_latencies(), 1);
    pat_locks_free(lock);
}

static void use_the_client(const pat_operation_info *info, void *arg) {
    (void)info, (void)arg;
    EXPECT_STATUS(pat_run(client, pat_ping(), &nested), PAT_EINVAL);
}

TEST(a_call_from_the_hook_is_refused) {
    use_options((pat_client_options){.on_operation = use_the_client});
    RUN_OK(client, check());
    EXPECT_MENTIONS(nested, "on_operation");
}

TEST(connections_show_the_library_and_a_name) {
    RUN_OK(client, check());
    EXPECT(strstr(server_text(redis, "CLIENT LIST"), " name=libpatterns "));
    use_options((pat_client_options){.client_name = "web-1"});
    RUN_OK(client, check());
    const char *const list = server_text(redis, "CLIENT LIST");
    EXPECT(strstr(list, " name=web-1 "));
    EXPECT(!strstr(list, " lib-name=") ||
           strstr(list, " lib-name=libpatterns lib-ver=" PAT_VERSION));
    EXPECT(!strstr(server_text(redis, "INFO errorstats"), "errorstat_"));
}

TEST(a_user_who_may_not_name_connections_is_served) {
    server_do(redis, "ACL SETUSER app on >secret ~* +@all -client");
    use_options((pat_client_options){.username = "app", .password = "secret"});
    RUN_OK(client, check());
    EXPECT(!last.degraded);
}

TEST(a_name_that_the_server_would_refuse_is_refused_at_once) {
    const char *const names[] = {"web 1", "web\n", "w\xc3\xa9", text("%0129d", 0)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_client_new, &(pat_client_options){.client_name = names[i]}),
                        "client_name");
}
