/* The report, restricted users, events and statistics, on every topology. */
#include "support/watched.h"

static pat_ratelimit *limiter;

static void setup(void) {
    const pat_ratelimit_options options = {
        .name = "myapp:api", .algorithm = PAT_FIXED_WINDOW, .limit = 1000, .window_ms = HOUR_MS};
    limiter = MUST_MAKE(pat_ratelimit_new, &options);
    watched_open(db_options());
}

static void teardown(void) {
    watched_close();
    pat_ratelimit_free(limiter);
}

DEPLOYMENT_FIXTURE(setup, teardown)

static pat_op check(void) {
    return ratelimit_check(limiter, S("ada"), 1, NULL);
}

TEST(the_report_covers_every_primary) {
    server *primaries[MAX_SERVERS];
    const char *name = db_deployment()->topology->name;
    pat_health report;
    RUN_OK(db, pat_health_check(PAT_USE_SESSIONS, &report));
    EXPECT_INT(report.topology, strcmp(name, "cluster") == 0    ? PAT_TOPOLOGY_CLUSTER
                                : strcmp(name, "sentinel") == 0 ? PAT_TOPOLOGY_SENTINEL
                                                                : PAT_TOPOLOGY_SINGLE);
    EXPECT_INT(report.server_count, deployment_primaries(db_deployment(), primaries));
    EXPECT_INT(report.finding_count, report.server_count); /* None of them saves. */
    for (size_t i = 0; i < report.server_count; i++)
        EXPECT(report.servers[i].is_primary && report.findings[i].server == i);
    pat_health_clear(&report);
    EXPECT_ZEROED(report);
    RUN_OK(db, pat_health_check(0, NULL));
    RUN_FAILS(db, pat_health_check(~0U, &report), PAT_EINVAL);
}

TEST(the_documented_acl_rule_is_enough_and_confines) {
    db_do("ACL SETUSER myapp reset on >secret ~myapp:* &myapp:* +@all -@dangerous");
    pat_client_options options = db_options();
    options.username = "myapp";
    options.password = "secret";
    watched_open(options);
    pat_sessions *store = MUST_MAKE(pat_sessions_new, &(pat_sessions_options){.name = "myapp:in"});
    pat_leaderboard *board =
        MUST_MAKE(pat_leaderboard_new, &(pat_leaderboard_options){.name = "myapp:best"});
    pat_session login;
    pat_op ops[] = {session_create(store, S("ada"), NULL, 0, &login), check(),
                    leaderboard_submit(board, S("ada"), 1, PAT_SCORE_BEST, NULL),
                    pat_health_check(PAT_USE_SESSIONS, NULL)};
    RUN_ALL_OK(watched, ops, COUNT_OF(ops));
    RUN_OK(watched, session_touch(store, login.id, NULL));
    RUN_OK(watched, session_destroy(store, login.id, NULL));
    REFUSED_PROMPTLY(PAT_EAUTH);
    pat_session_clear(&login);
    pat_leaderboard_free(board);
    pat_sessions_free(store);
}

TEST(a_lost_connection_is_reported_once) {
    RUN_OK(watched, tally());
    const server *owner = db_owner(S("tally"));
    const int connections = watched_count(PAT_EVENT_CONNECTED);
    server_do(owner, "CLIENT KILL TYPE normal");
    RUN_OK(db, pat_ping()); /* A proxy that has served this has also passed on the close. */
    RUN_OK(watched, tally());
    EXPECT_INT(watched_count(PAT_EVENT_LOST), 1);
    const char *proxy_address = db_options().url + strlen("redis://");
    ck_assert_str_eq(watched_last(PAT_EVENT_LOST).address,
                     db_is_managed() ? proxy_address : owner->address);
    ck_assert_str_ne(watched_last(PAT_EVENT_LOST).detail, "");
    EXPECT_INT(watched_count(PAT_EVENT_CONNECTED), connections + 1);
    EXPECT_INT(watched_count(PAT_EVENT_FAILOVER), 0);
}

TEST(forgotten_scripts_are_reported_and_count_as_a_retry) {
    RUN_OK(watched, check());
    EXPECT_INT(watched_count(PAT_EVENT_SCRIPTS_RELOADED), 0);
    db_do("SCRIPT FLUSH");
    RUN_OK(watched, check());
    EXPECT_INT(watched_count(PAT_EVENT_SCRIPTS_RELOADED), 1);
    EXPECT_INT(watched_stats().retries, 1);
}

TEST(statistics_count_outcomes_trips_and_fusion) {
    RUN_OK(watched, check());
    const uint64_t trips = watched_stats().round_trips;
    pat_op ops[] = {check(), check(), check()};
    RUN_ALL_OK(watched, ops, COUNT_OF(ops));
    RUN_FAILS(watched, pat_with_timeout(check(), -2), PAT_EINVAL);
    const pat_stats stats = watched_stats();
    EXPECT_INT(stats.operations[PAT_OK], 4);
    EXPECT_INT(stats.operations[PAT_EINVAL], 1);
    EXPECT_INT(stats.round_trips, trips + 1);
    EXPECT_INT(stats.fused, 3);
    EXPECT_INT(stats.backlog, 0);
}
