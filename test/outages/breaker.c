/* Once an outage has lasted a whole timeout, no caller waits for it. */
#include "faults.h"
#include "rig.h"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SERIES = 3 * CALLS_A_SECOND / 2, THREADS = 8 };

FIXTURE(NULL, rig_teardown)

typedef struct {
    const char *topology;
    void (*set)(bool on);
    const char *cause; /* Part of the event's detail. */
} outage;

static const outage full_outages[] = {
    {"single", set_frozen, "answer"},       {"single", set_down, "refused"},
    {"single", set_busy, "BUSY"},           {"tls", set_frozen, "answer"},
    {"proxied", set_unreachable, "answer"}, {"sentinel", set_frozen, "answer"},
    {"sentinel", set_down, "refused"},      {"cluster", set_frozen, "answer"},
    {"single", set_loading, "LOADING"},     {"proxied", set_misdirected, "answer"},
};

static const outage write_outages[] = {
    {"single", set_replica, "replica"},
    {"single", set_short_of_replicas, "NOREPLICAS"},
    {"single", set_disk_failing, "MISCONF"},
    {"single", set_writes_paused, "answer"},
    {"sentinel", set_short_of_replicas, "NOREPLICAS"},
    {"single", set_short_of_replicas_without_eval, "NOREPLICAS"},
    {"cluster", set_cluster_down, "CLUSTERDOWN"},
};

/* The nodes of a cluster are kept from noticing, so that the rest of it goes on serving. */
static void begin_outage(outage chosen, client_kind kind) {
    servers_start(chosen.topology);
    servers_do("CONFIG SET cluster-node-timeout 600000");
    client_open(kind, (pat_client_options){.timeout_ms = TIMEOUT_MS});
    WAIT_UNTIL(!check(SUBJECT).degraded);
    chosen.set(true);
}

/* Returns whether the check waited. */
static bool check_in_outage(void) {
    const int64_t began_ms = now_ms();
    EXPECT(check(SUBJECT).degraded);
    return now_ms() - began_ms >= WAITED_MS;
}

static void expect_opened(outage chosen, bool writes_only) {
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_OPENED), 1);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_CLOSED), 0);
    const pat_event opened = last_event(PAT_EVENT_BREAKER_OPENED);
    EXPECT_INT(opened.writes_only, writes_only);
    ck_assert_msg(strstr(opened.detail, chosen.cause), "the cause is \"%s\"", opened.detail);
    ck_assert_str_eq(opened.address,
                     wire ? text("127.0.0.1:%d", proxy_port(wire)) : primary->address);
}

/* Service resumes within a second's calls, and what was turned away has never been sent. */
static void expect_recovery(outage chosen, bool writes_only) {
    const pat_error refused = client_run(tally_add());
    EXPECT_OUTCOME(refused, PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(refused, chosen.cause);

    chosen.set(false);
    pat_verdict verdict;
    for (int calls = 0; (verdict = check(SUBJECT)).degraded; client_idle(GAP_MS))
        EXPECT(++calls <= CALLS_A_SECOND);
    EXPECT_BETWEEN(LIMIT - verdict.remaining, 1, 4); /* One before, two that waited, and this. */
    EXPECT_INT(tally_of(primary), 0);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_OPENED), 1);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_CLOSED), 1);
    EXPECT_INT(last_event(PAT_EVENT_BREAKER_CLOSED).writes_only, writes_only);
    EXPECT(last_event(PAT_EVENT_BREAKER_CLOSED).detail[0] != '\0');
}

static int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    EXPECT(tasks != NULL);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks)) != NULL;)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

TEST(two_calls_wait_at_most, EACH_CLIENT_AND(full_outages)) {
    const outage chosen = CASE_OF(full_outages, row);
    begin_outage(chosen, KIND_OF(row));
    const uint64_t degraded = client_stats().degraded;
    int waited = 0;
    for (int i = 0; i < SERIES; i++, client_idle(GAP_MS))
        waited += check_in_outage();
    EXPECT_BETWEEN(waited, 0, 2);
    EXPECT_INT(client_stats().degraded - degraded, SERIES);
    if (strcmp(chosen.topology, "cluster") == 0)
        EXPECT(!check(OTHER_SUBJECT).degraded);
    expect_opened(chosen, false);
    expect_recovery(chosen, false);
}

TEST(two_writes_wait_at_most_and_reads_go_on, EACH_CLIENT_AND(write_outages)) {
    const outage chosen = CASE_OF(write_outages, row);
    begin_outage(chosen, KIND_OF(row));
    const uint64_t degraded = client_stats().degraded;
    int waited = 0;
    for (int i = 0; i < SERIES; i++, client_idle(GAP_MS)) {
        waited += check_in_outage();
        EXPECT_BETWEEN(waited, 0, 2);
        CLIENT_OK(tally_read());
    }
    EXPECT_INT(client_stats().degraded - degraded, SERIES);
    expect_opened(chosen, true);
    expect_recovery(chosen, true);
}

TEST(a_full_server_keeps_nobody_waiting, EACH_CLIENT) {
    servers_start("single");
    client_open(KIND_OF(row), (pat_client_options){0});
    CLIENT_OK(tally_add());
    server_set_full(primary, true);
    for (int i = 0; i < CALLS_A_SECOND; i++)
        EXPECT(check(SUBJECT).degraded);
    EXPECT_INT(client_stats().degraded, CALLS_A_SECOND);
    EXPECT_INT(client_stats().retries, 0);
    CLIENT_OK(raw(PAT_WRITES, "DEL " TALLY_KEY)); /* What frees memory must still get through. */
}

TEST(a_server_that_stays_full_is_reported, EACH_CLIENT) {
    servers_start("single");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    server_set_full(primary, true);
    WAIT_UNTIL(check(SUBJECT).degraded && event_count(PAT_EVENT_BREAKER_OPENED) > 0);
    CLIENT_OK(raw(PAT_WRITES, "DEL " TALLY_KEY));
    expect_opened((outage){.cause = "out of memory"}, true);
    server_set_full(primary, false);
    EXPECT(!check(SUBJECT).degraded);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_CLOSED), 1);
}

TEST(writes_resume_although_no_probe_can_connect, EACH_CLIENT) {
    begin_outage((outage){"single", set_short_of_replicas, NULL}, KIND_OF(row));
    WAIT_UNTIL((check_in_outage(), event_count(PAT_EVENT_BREAKER_OPENED) > 0));
    server_do(primary, "CONFIG SET maxclients 1 min-replicas-to-write 0");
    WAIT_UNTIL(!check(SUBJECT).degraded);
}

static const char *absent_address(bool is_frozen) {
    if (!is_frozen)
        return text("127.0.0.1:%d", port_reserve().number);
    server *frozen = deployment_add(servers, NULL);
    server_pause(frozen);
    return frozen->address;
}

TEST(a_server_that_was_never_there_shows_in_the_statistics, .rows = 6 * CLIENT_KINDS) {
    const bool is_frozen = row >= 3 * CLIENT_KINDS;
    servers_start("single");
    const char *first = absent_address(is_frozen), *second = absent_address(is_frozen);
    const char *const urls[] = {text("redis://%s", first), text("redis://%s,%s", first, second),
                                text("redis+sentinel://%s,%s/" SERVICE, first, second)};
    client_open(KIND_OF(row), (pat_client_options){.url = CASE_OF(urls, row % (3 * CLIENT_KINDS)),
                                                   .timeout_ms = TIMEOUT_MS});
    int waited = 0;
    for (int i = 0; i < 1000; i++)
        waited += check_in_outage();
    EXPECT_BETWEEN(waited, 1, 2);
    EXPECT_INT(client_stats().degraded, 1000);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_OPENED), 1);
    EXPECT(strstr(last_event(PAT_EVENT_BREAKER_OPENED).detail, is_frozen ? "answer" : "refused"));
}

TEST(probing_takes_no_thread_and_few_connections, EACH_CLIENT) {
    servers_start("proxied");
    const int threads = thread_count();
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    server_kill(primary);
    const int64_t began_ms = now_ms();
    for (int i = 0; i < SERIES; i++, client_idle(GAP_MS)) {
        check_in_outage();
        EXPECT_INT(thread_count(), threads);
    }
    EXPECT_BETWEEN(proxy_count(wire).connections, 2, 10 + (now_ms() - began_ms) / 50);
}

static void check_series(size_t index, void *waited) {
    (void)index;
    for (int i = 0; i < SERIES; i++, sleep_ms(GAP_MS))
        *(_Atomic int *)waited += check_in_outage();
}

TEST(threads_share_what_their_client_knows, .threaded = true) {
    const outage frozen = full_outages[0];
    begin_outage(frozen, BLOCKING);
    WAIT_UNTIL((check_in_outage(), event_count(PAT_EVENT_BREAKER_OPENED) > 0));
    _Atomic int waited = 0;
    threads_join(threads_start(THREADS, check_series, &waited));
    EXPECT_INT(waited, 0);
    expect_opened(frozen, false);
    expect_recovery(frozen, false);
}

/* A blocking client can probe only while it is being called. */
TEST(a_client_that_is_seldom_called_neither_waits_nor_lags, EACH_CLIENT) {
    enum { PAUSE_MS = 600 };
    begin_outage(full_outages[0], KIND_OF(row));
    int waited = 0;
    for (int i = 0; i < 5; i++, client_idle(PAUSE_MS))
        waited += check_in_outage();
    EXPECT_BETWEEN(waited, 0, 2);
    set_frozen(false);
    int degraded = 0;
    do
        client_idle(PAUSE_MS);
    while (check(SUBJECT).degraded && ++degraded < 5);
    EXPECT_BETWEEN(degraded, 0, 1);
}

TEST(a_forked_child_finds_out_for_itself_and_leaves_its_parent_alone) {
    const outage frozen = full_outages[0];
    begin_outage(frozen, BLOCKING);
    WAIT_UNTIL((check_in_outage(), event_count(PAT_EVENT_BREAKER_OPENED) > 0));
    const pid_t child = fork();
    if (child == 0) {
        int waited = 0;
        for (int i = 0; i < CALLS_A_SECOND; i++)
            waited += check_in_outage();
        _exit(waited > 2 || client_stats().degraded != CALLS_A_SECOND);
    }
    int status;
    EXPECT_INT(waitpid(child, &status, 0), child);
    EXPECT_INT(status, 0);
    EXPECT(!check_in_outage());
    set_frozen(false);
    WAIT_UNTIL(!check(SUBJECT).degraded);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_CLOSED), 1);
}

static const char *const replicated[] = {"sentinel", "cluster"};

TEST(a_successor_ends_the_outage, EACH_CLIENT_AND(replicated)) {
    const outage frozen = {CASE_OF(replicated, row), set_frozen, "answer"};
    begin_outage(frozen, KIND_OF(row));
    WAIT_UNTIL((check_in_outage(), event_count(PAT_EVENT_BREAKER_OPENED) > 0));
    promote(replica_of_primary());
    for (int calls = 0; check(SUBJECT).degraded; client_idle(GAP_MS))
        EXPECT(++calls <= CALLS_A_SECOND);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_CLOSED), 1);
    EXPECT_INT(event_count(PAT_EVENT_FAILOVER), 1);
}

/* Its replies take longer than a probe usually waits, though well under the timeout. */
TEST(a_server_that_comes_back_slow_is_used, EACH_CLIENT) {
    servers_start("proxied");
    client_open(KIND_OF(row), (pat_client_options){0});
    set_down(true);
    EXPECT_OUTCOME(client_run(pat_with_timeout(tally_read(), 50)), PAT_EUNAVAILABLE);
    proxy_delay(wire, 1100);
    set_down(false);
    CLIENT_OK(pat_with_timeout(tally_read(), 10 * SECOND_MS));
}

TEST(a_server_that_always_answers_too_late_has_an_outage, EACH_CLIENT) {
    servers_start("proxied");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    WAIT_UNTIL(!check(SUBJECT).degraded);
    proxy_delay(wire, 2 * TIMEOUT_MS + WAITED_MS);
    int waited = 0;
    for (int i = 0; i < SERIES; i++, client_idle(GAP_MS)) {
        waited += check_in_outage();
        EXPECT_BETWEEN(waited, 0, 4); /* The first late reply is taken for the end of a stall. */
    }
    proxy_delay(wire, 0);
    WAIT_UNTIL(!check(SUBJECT).degraded);
}

TEST(the_rest_of_a_cluster_serves_while_the_node_in_the_url_is_frozen, EACH_CLIENT) {
    servers_start("cluster");
    servers_do("CONFIG SET cluster-node-timeout 600000");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    WAIT_UNTIL(!check(OTHER_SUBJECT).degraded);
    server_pause(deployment_owner(servers, S(OTHER_SUBJECT)));
    int failed = 0; /* Any node can answer a command that has no key. */
    for (int i = 0; i < CALLS_A_SECOND; i++, client_idle(GAP_MS)) {
        failed += client_run(pat_ping()).status != PAT_OK;
        EXPECT_BETWEEN(failed, 0, 2);
        EXPECT(!check(SUBJECT).degraded);
    }
    EXPECT(check(OTHER_SUBJECT).degraded);
}

TEST(a_call_without_a_timeout_outlasts_the_open_breaker, EACH_CLIENT, .threaded = true) {
    begin_outage(full_outages[1], KIND_OF(row));
    pat_op write = pat_with_timeout(tally_add(), PAT_OFF);
    pat_error outcome;
    client_begin(&write, 1, &outcome);
    WAIT_UNTIL(event_count(PAT_EVENT_BREAKER_OPENED) > 0);
    set_down(false);
    client_join();
    EXPECT_OUTCOME(outcome, PAT_OK);
    EXPECT_INT(tally_of(primary), 1);
}

static const outage short_outages[] = {
    {.topology = "single", .set = set_down},
    {.topology = "single", .set = set_frozen},
    {.topology = "single", .set = set_replica},
    {.topology = "sentinel", .set = set_down},
    {.topology = "single", .set = set_short_of_replicas},
    {.topology = "single", .set = set_writes_paused},
    {.topology = "single", .set = set_loading},
};

/* Each lasts long enough for the client to notice it, and is much shorter than the timeout. */
TEST(a_short_outage_is_ridden_out, EACH_CLIENT_AND(short_outages), .threaded = true) {
    const outage chosen = CASE_OF(short_outages, row);
    servers_start(chosen.topology);
    client_open(KIND_OF(row), (pat_client_options){0});
    CLIENT_OK(tally_read());
    chosen.set(true);
    pat_op write = tally_add();
    pat_error outcome;
    client_begin(&write, 1, &outcome);
    sleep_ms(3 * SECOND_MS / 2);
    chosen.set(false);
    client_join();
    EXPECT_OUTCOME(outcome, PAT_OK);
    EXPECT_INT(tally_of(primary), 1);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_OPENED), 0);
}

static void expect_no_outage(void) {
    EXPECT(!check(SUBJECT).degraded);
    EXPECT_INT(event_count(PAT_EVENT_BREAKER_OPENED), 0);
    EXPECT_INT(client_stats().degraded, 0);
}

TEST(one_slow_command_is_no_outage, EACH_CLIENT) {
    servers_start("single");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    CLIENT_OK(pat_with_timeout(raw(PAT_WRITES, "DEBUG SLEEP 1.2"), PATIENCE_MS));
    expect_no_outage();

    EXPECT_OUTCOME(client_run(raw(PAT_WRITES, "DEBUG SLEEP 0.7")), PAT_EINDOUBT);
    server_do(primary, "PING");
    expect_no_outage();

    CLIENT_OK(pat_with_timeout(raw(PAT_READS, "DEBUG SLEEP 1.2"), PATIENCE_MS));
    expect_no_outage();
}

TEST(slow_commands_that_each_end_are_no_outage, EACH_CLIENT) {
    servers_start("single");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    CLIENT_OK(pat_ping());
    for (int i = 0; i < 3; i++) {
        EXPECT_OUTCOME(client_run(raw(PAT_WRITES, "DEBUG SLEEP 0.6")), PAT_EINDOUBT);
        server_do(primary, "PING");
    }
    expect_no_outage();
}

TEST(a_command_that_blocks_is_no_outage, EACH_CLIENT) {
    servers_start("single");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    CLIENT_OK(pat_with_timeout(raw(PAT_WRITES, "BLPOP empty 1.2"), PATIENCE_MS));
    EXPECT_OUTCOME(client_run(raw(PAT_WRITES, "BLPOP empty 0")), PAT_EINDOUBT);
    EXPECT_OUTCOME(client_run(pat_durable(tally_add(), &(pat_durability){.replicas = 1})),
                   PAT_EINDOUBT);
    expect_no_outage();
}

TEST(one_bad_key_is_no_outage, EACH_CLIENT) {
    servers_start("single");
    server_do(primary, "RPUSH " TALLY_KEY " item");
    server_do(primary, "ACL SETUSER default resetkeys ~*" SUBJECT "*");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    for (int i = 0; i < CALLS_A_SECOND; i++, client_idle(GAP_MS)) {
        EXPECT_OUTCOME(client_run(tally_add()), PAT_EDATA);
        EXPECT_OUTCOME(client_run(check_op(OTHER_SUBJECT, NULL)), PAT_EAUTH);
    }
    expect_no_outage();
}

TEST(one_slot_that_is_stuck_in_migration_is_no_outage, EACH_CLIENT) {
    servers_start("cluster");
    const cluster nodes = servers_as_cluster();
    const int slot = cluster_slot(&nodes, S("moving"));
    EXPECT(cluster_owner(&nodes, slot) == primary);
    server_do(primary, "SET {moving}here 1");
    migration_begin(&nodes, slot, cluster_stranger(&nodes, slot));
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    for (int i = 0; i < 3; i++)
        EXPECT(client_run(raw(PAT_REPEATABLE, "MSET {moving}here 2 {moving}absent 2")).status !=
               PAT_OK);
    expect_no_outage();
}
