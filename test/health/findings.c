#include "support/cluster.h"
#include "support/replication.h"
#include "support/watched.h"

#include <sys/stat.h>

#define SAFE "appendonly yes\nappendfsync always\n"

enum { EVERY_USE = PAT_USE_BILLING * 2 - 1 };

static server *redis;
static pat_health report;

static void teardown(void) {
    pat_health_clear(&report);
    watched_close();
    server_free(redis);
}

FIXTURE(NULL, teardown)

static void serve(const char *config) {
    redis = server_start(&(server_options){.config = config});
    watched_open((pat_client_options){.url = redis->url});
}

static void examine(unsigned uses) {
    pat_health_clear(&report);
    RUN_OK(watched, pat_health_check(uses, &report));
}

static bool finds(pat_severity severity, const char *words) {
    for (size_t i = 0; i < report.finding_count; i++)
        if (report.findings[i].severity == severity && strstr(report.findings[i].text.ptr, words))
            return true;
    return false;
}

TEST(a_well_set_server_is_described_and_has_no_findings) {
    serve(SAFE "maxmemory 100mb");
    examine(EVERY_USE);
    EXPECT(report.healthy);
    EXPECT_INT(report.finding_count, 0);
    const pat_server_health *found = report.servers;
    EXPECT(strstr(server_text(redis, "INFO server"),
                  text("%s_version:%s\r", found->server.ptr, found->version.ptr)));
    EXPECT_STR(found->eviction_policy, S("noeviction"));
    EXPECT_STR(found->append_fsync, S("always"));
    EXPECT_INT(found->max_memory, 100 << 20);
    EXPECT_BETWEEN(found->headroom, found->max_memory - found->used_memory, found->max_memory - 1);
    EXPECT(found->append_only == 1 && found->snapshots == 0 && found->replicas == 0);
}

#define ANY_KEY SAFE "maxmemory 100mb\nmaxmemory-policy allkeys-lru"
#define VOLATILE SAFE "maxmemory 100mb\nmaxmemory-policy volatile-ttl"
#define NO_LIMIT(policy) SAFE "maxmemory-policy " policy

static const struct {
    const char *config;
    unsigned use;
    pat_severity severity;
    const char *words; /* NULL: there is no finding. */
} settings[] = {
    {ANY_KEY, PAT_USE_SESSIONS, PAT_FINDING_PROBLEM, "logged out"},
    {ANY_KEY, PAT_USE_LEADERBOARDS, PAT_FINDING_PROBLEM, "leaderboard"},
    {ANY_KEY, PAT_USE_RATE_LIMITS, PAT_FINDING_WARNING, "quota"},
    {NO_LIMIT("volatile-ttl"), PAT_USE_SESSIONS | PAT_USE_LEADERBOARDS, PAT_FINDING_UNKNOWN, NULL},
    {NO_LIMIT("allkeys-lru"), EVERY_USE, PAT_FINDING_UNKNOWN, NULL},
    {VOLATILE, PAT_USE_SESSIONS, PAT_FINDING_PROBLEM, "logging out everywhere"},
    {VOLATILE, PAT_USE_LEADERBOARDS, PAT_FINDING_WARNING, "with a period"},
    {VOLATILE, PAT_USE_LOCKS, PAT_FINDING_PROBLEM, "second holder"},
    {VOLATILE, PAT_USE_QUEUES, PAT_FINDING_PROBLEM, "jobs"},
    {VOLATILE, PAT_USE_BILLING, PAT_FINDING_PROBLEM, "bills wrongly"},
    {"", PAT_USE_SESSIONS, PAT_FINDING_WARNING, "Nothing is saved"},
    {"", PAT_USE_RATE_LIMITS, PAT_FINDING_UNKNOWN, NULL},
    {"save 3600 1", PAT_USE_QUEUES, PAT_FINDING_WARNING, "Only snapshots"},
    {"appendonly yes", PAT_USE_BILLING, PAT_FINDING_PROBLEM, "appendfsync"},
    {"appendonly yes\nrename-command CONFIG \"\"", PAT_USE_BILLING, PAT_FINDING_UNKNOWN, "hidden"},
    {"maxmemory 1", 0, PAT_FINDING_PROBLEM, "Memory is full"},
    {"min-replicas-to-write 1", 0, PAT_FINDING_PROBLEM, "min-replicas-to-write"},
    {"min-replicas-to-write 1\nrename-command CONFIG \"\"", 0, PAT_FINDING_PROBLEM, "Fewer"},
    {"min-replicas-to-write 1\nmin-replicas-max-lag 0", 0, PAT_FINDING_UNKNOWN, NULL},
};

TEST(a_setting_is_judged_for_the_use, .rows = COUNT_OF(settings)) {
    serve(settings[row].config);
    examine(settings[row].use);
    EXPECT_INT(report.healthy, settings[row].severity != PAT_FINDING_PROBLEM);
    EXPECT_INT(report.finding_count, settings[row].words != NULL);
    if (settings[row].words) {
        EXPECT(finds(settings[row].severity, settings[row].words));
        EXPECT_INT(report.findings[0].uses, settings[row].use);
    }
}

TEST(little_headroom_is_a_warning) {
    serve(NULL);
    server_do(redis, "SETRANGE ballast 30000000 x");
    server_do(redis, "CONFIG SET maxmemory %lld",
              (long long)server_info(redis, "used_memory") / 100 * 105);
    examine(0);
    EXPECT(report.healthy && finds(PAT_FINDING_WARNING, "a tenth"));
}

TEST(a_failing_disk_is_a_problem) {
    serve(NULL);
    EXPECT_INT(mkdir(text("%s/dump.rdb", redis->dir), 0700), 0); /* No file can replace it. */
    server_do(redis, "BGSAVE");
    WAIT_UNTIL((examine(0), finds(PAT_FINDING_PROBLEM, "disk")));
}

TEST(replication_is_judged_from_both_ends) {
    serve(NULL);
    server *replica = replica_start(redis, NULL);
    examine(PAT_USE_LOCKS | PAT_USE_BILLING);
    EXPECT_INT(report.servers[0].replicas, 1);
    EXPECT(report.healthy && finds(PAT_FINDING_WARNING, "forget a lock") &&
           finds(PAT_FINDING_WARNING, "on a replica"));
    watched_open((pat_client_options){.url = replica->url});
    examine(0);
    EXPECT(!report.servers[0].is_primary && finds(PAT_FINDING_PROBLEM, "is a replica"));
    server_free(replica);
}

TEST(there_must_be_as_many_replicas_as_writes_need) {
    serve(NULL);
    server *replica = replica_start(redis, NULL);
    server_do(redis, "CONFIG SET min-replicas-to-write 1");
    WAIT_UNTIL((examine(0), report.healthy));
    server_do(redis, "CONFIG SET min-replicas-to-write 2");
    examine(0);
    EXPECT(!report.healthy && finds(PAT_FINDING_PROBLEM, "min-replicas-to-write"));
    server_free(replica);
}

TEST(a_cluster_is_unhealthy_while_a_migration_is_stuck_or_it_is_down) {
    cluster nodes = cluster_start(CLUSTER_PRIMARIES, NULL);
    watched_open((pat_client_options){.url = nodes.nodes[0]->url});
    const migration move = migration_begin(&nodes, 0, cluster_stranger(&nodes, 0));
    examine(0);
    EXPECT(!report.healthy && finds(PAT_FINDING_PROBLEM, "migration is stuck"));
    EXPECT_INT(report.finding_count, 2); /* One at each end. */
    migration_finish(&nodes, &move);
    examine(0);
    EXPECT_INT(report.finding_count, 0);

    server_do(nodes.nodes[2], "CONFIG SET cluster-require-full-coverage yes");
    server_do(nodes.nodes[2], "CLUSTER DELSLOTS %d", CLUSTER_SLOTS - 1);
    WAIT_UNTIL((examine(0), finds(PAT_FINDING_PROBLEM, "cluster as down")));
    cluster_free(&nodes);
}

static const char *const secretive[] = {
    "user default on nopass allkeys +@all -@dangerous",
    "rename-command CONFIG \"\"\nrename-command INFO \"\"",
};

TEST(what_is_hidden_is_unknown, .rows = COUNT_OF(secretive)) {
    serve(secretive[row]);
    examine(EVERY_USE);
    const pat_server_health *found = report.servers;
    EXPECT(report.healthy && found->version.len > 0);
    EXPECT_STR(found->eviction_policy, S(""));
    EXPECT(found->headroom == PAT_UNKNOWN && found->append_only == PAT_UNKNOWN &&
           found->snapshots == PAT_UNKNOWN && found->replicas == PAT_UNKNOWN);
    EXPECT_INT(report.finding_count, 4);
    for (size_t i = 0; i < report.finding_count; i++)
        EXPECT_INT(report.findings[i].severity, PAT_FINDING_UNKNOWN);
}

TEST(an_old_server_gets_no_report) {
    serve(NULL);
    proxy *old = proxy_start(redis);
    const pat_str hello = S("*2\r\n$7\r\nversion\r\n$6\r\n6.2.14\r\n");
    proxy_inject(old, (proxy_fault){REPLACE_REPLY, "HELLO", .times = 100, .bytes = hello});
    watched_open((pat_client_options){.url = proxy_url(old)});
    EXPECT_MENTIONS(RUN_FAILS(watched, pat_health_check(0, &report), PAT_ESERVER), "7.0 or later");
    EXPECT_ZEROED(report);
    proxy_free(old);
}
