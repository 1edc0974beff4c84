/* A client never goes back to an older configuration of the sentinels. */
#include "rig.h"

#include <sys/wait.h>
#include <unistd.h>

#define CUT_OFF_USER "cut-off on >secret +ping +info"

enum { FRESH = 2, SENTINELS = FRESH + 1 };

static server *successor, *fresh[FRESH], *stale;

static server *own(server *s) {
    return servers->servers[servers->server_count++] = s;
}

/* The stale sentinel may not hear what the others announce, and they may not demote the first
 * primary. So both go on believing in the first configuration, as behind a partition. */
static void setup(void) {
    servers_start("single");
    server_do(primary, "ACL SETUSER " CUT_OFF_USER);
    stale = own(sentinel_start(
        primary, &(server_options){.config = "sentinel auth-user " SERVICE " cut-off\n"
                                             "sentinel auth-pass " SERVICE " secret"}));
    successor = own(replica_start(primary, &(server_options){.config = "user " CUT_OFF_USER}));
    server_do(primary, "ACL SETUSER default -slaveof -replicaof");
    for (size_t i = 0; i < FRESH; i++)
        fresh[i] = own(sentinel_start(primary, NULL));
}

FIXTURE(setup, rig_teardown)

static void fail_over_to(const server *replica) {
    redisReply *reply;
    WAIT_UNTIL((reply = server_command(fresh[0], "SENTINEL FAILOVER " SERVICE))->type ==
                   REDIS_REPLY_STATUS ||
               (freeReplyObject(reply), false));
    freeReplyObject(reply);
    WAIT_UNTIL(sentinel_names(fresh[0], replica) && sentinel_names(fresh[1], replica));
}

typedef struct {
    size_t stale_place; /* In the URL. */
    bool least_acl;     /* The sentinels' user may do only what the manual says it needs. */
} arrangement;

static const arrangement arrangements[] = {{0, false}, {0, true}, {1, false}, {2, true}};

static void open_client(client_kind kind, arrangement chosen) {
    const char *addresses = "";
    for (size_t i = 0, next = 0; i < SENTINELS; i++) {
        const server *sentinel = i == chosen.stale_place ? stale : fresh[next++];
        addresses = text("%s%s%s", addresses, i > 0 ? "," : "", sentinel->address);
        if (server_is_answering(sentinel))
            server_do(sentinel, "ACL SETUSER app on >secret +hello %s",
                      chosen.least_acl ? "+sentinel|get-master-addr-by-name" : "+@all");
    }
    client_open(kind, (pat_client_options){.url = text("redis+sentinel://%s/" SERVICE, addresses),
                                           .sentinel_username = "app",
                                           .sentinel_password = "secret"});
}

static void write_for(int64_t ms) {
    for (const int64_t end_ms = now_ms() + ms; now_ms() < end_ms; client_idle(GAP_MS))
        CLIENT_OK(tally_add());
}

static void expect_writes_to_reach(const server *s) {
    const int64_t before = tally_of(s);
    for (int calls = 0; tally_of(s) == before; client_idle(GAP_MS)) {
        EXPECT(++calls <= 2 * CALLS_A_SECOND);
        CLIENT_OK(tally_add());
    }
}

static bool acquire(void) {
    pat_locks *locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "locks"});
    pat_lease lease;
    CLIENT_OK(lock_acquire(locks, S(SUBJECT), 0, &lease));
    pat_locks_free(locks);
    return lease.held;
}

TEST(a_running_client_moves_on_and_never_back, EACH_CLIENT_AND(arrangements)) {
    open_client(KIND_OF(row), CASE_OF(arrangements, row));
    CLIENT_OK(tally_read());
    fail_over_to(successor);
    expect_writes_to_reach(successor);
    EXPECT(acquire());

    const int64_t on_the_old_primary = tally_of(primary);
    for (size_t i = 0; i < FRESH; i++) { /* One sentinel pauses, and then both. */
        server_pause(fresh[i]);
        write_for(SECOND_MS);
        EXPECT(!acquire());
    }
    for (size_t i = 0; i < FRESH; i++)
        server_resume(fresh[i]);
    write_for(SECOND_MS / 2);
    EXPECT_INT(tally_of(primary), on_the_old_primary);
    EXPECT_INT(event_count(PAT_EVENT_FAILOVER), 1);
}

TEST(a_new_client_never_begins_with_the_old_primary) {
    fail_over_to(successor);
    for (size_t i = 0; i < CLIENT_KINDS * COUNT_OF(arrangements); i++) {
        open_client(KIND_OF(i), CASE_OF(arrangements, i));
        CLIENT_OK(tally_add());
        EXPECT_INT(tally_of(primary), 0);
    }

    /* With one against one, only the epochs tell which is newer. */
    server_kill(fresh[0]);
    open_client(BLOCKING, arrangements[0]);
    CLIENT_OK(tally_add());
    EXPECT_INT(tally_of(primary), 0);
}

TEST(a_client_does_not_fall_back_on_the_old_primary_when_the_new_one_dies, .rows = 2) {
    fail_over_to(successor);
    open_client(BLOCKING, arrangements[row]);
    CLIENT_OK(tally_add());
    server_kill(successor);
    for (size_t i = 0; i < FRESH; i++)
        server_kill(fresh[i]);
    EXPECT_OUTCOME(client_run(pat_with_timeout(tally_add(), 2 * SECOND_MS)), PAT_EUNAVAILABLE);
    EXPECT_INT(tally_of(primary), 0);
}

/* It is listed twice, and so stands for two that are cut off. */
TEST(a_stale_majority_does_not_win_while_the_new_primary_stalls) {
    fail_over_to(successor);
    client_open(BLOCKING, (pat_client_options){.url = text("redis+sentinel://%s,%s,%s/" SERVICE,
                                                           stale->address, stale->address,
                                                           fresh[0]->address)});
    expect_writes_to_reach(successor);
    const int64_t on_the_old_primary = tally_of(primary);
    const int failovers = event_count(PAT_EVENT_FAILOVER);
    server_pause(successor);
    EXPECT_OUTCOME(client_run(pat_with_timeout(tally_read(), 3 * SECOND_MS / 2)), PAT_EUNAVAILABLE);
    server_resume(successor);
    CLIENT_OK(tally_add());
    EXPECT_INT(tally_of(primary), on_the_old_primary);
    EXPECT_INT(event_count(PAT_EVENT_FAILOVER), failovers);
}

TEST(a_forked_child_does_not_go_back_either, .rows = 2) {
    fail_over_to(successor);
    open_client(BLOCKING, arrangements[row]);
    CLIENT_OK(tally_add());
    for (size_t i = 0; i < FRESH; i++)
        server_kill(fresh[i]);
    const pid_t child = fork();
    if (child == 0)
        _exit((int)client_run(tally_add()).status);
    int status;
    EXPECT_INT(waitpid(child, &status, 0), child);
    EXPECT_INT(status, 0);
    EXPECT_INT(tally_of(successor), 2);
}

TEST(a_newer_configuration_may_name_the_first_primary_again, .rows = 2) {
    open_client(BLOCKING, arrangements[row]);
    CLIENT_OK(tally_read());
    fail_over_to(successor);
    expect_writes_to_reach(successor);

    server_do(primary, "ACL SETUSER default +@all");
    server_do(successor, "CONFIG SET repl-diskless-sync no");
    server_demote(primary, successor);
    WAIT_UNTIL(strstr(server_text(primary, "INFO replication"), "master_link_status:up"));
    server_do(successor, "ACL SETUSER default -slaveof -replicaof");
    fail_over_to(primary);
    expect_writes_to_reach(primary);
}

/* Their epochs start again from 0. */
TEST(sentinels_that_are_all_set_up_afresh_are_believed, .rows = 2) {
    fail_over_to(successor);
    open_client(BLOCKING, arrangements[row]);
    CLIENT_OK(tally_add());
    const server *rebuilt = deployment_add(servers, NULL);
    const server *const all[] = {fresh[0], fresh[1], stale};
    server_kill(successor);
    for (size_t i = 0; i < SENTINELS; i++) {
        server_do(all[i], "SENTINEL REMOVE " SERVICE);
        server_do(all[i], "SENTINEL MONITOR " SERVICE " %s %d 2", rebuilt->host, rebuilt->port);
    }
    CLIENT_OK(tally_add());
    EXPECT_INT(tally_of(rebuilt), 1);
}
