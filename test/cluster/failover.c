/* Nodes that stop, and replicas that take over. A cluster takes seconds to form, so each test puts
 * its own through several misfortunes. */
#include "rig.h"

FIXTURE(NULL, rig_teardown)

enum { BRIEF_MS = 200 };

static void spend_durably(const char *subject) {
    RUN_OK(client,
           pat_durable(spend(subject), &(pat_durability){.replicas = 1, .wait_ms = PATIENCE_MS}));
}

/* The event follows the new slot map, which the client reads while it has work. */
static void expect_failover(int count, const server *from, const server *to) {
    WAIT_UNTIL((RUN_OK(client, pat_ping()), seen(PAT_EVENT_FAILOVER).count >= count));
    const sighting event = seen(PAT_EVENT_FAILOVER);
    EXPECT_INT(event.count, count);
    EXPECT_STR(pat_cstr(event.address), pat_cstr(to->address));
    EXPECT_STR(pat_cstr(event.detail), pat_cstr(from->address));
}

static void promote_once_missed(size_t index, void *primary) {
    (void)index;
    WAIT_UNTIL(client_stats().backlog > 0);
    cluster_fail_over(&nodes, primary);
}

static void follow_a_planned_failover(const server *primary) {
    const char *subject = subject_on(primary);
    RUN_OK(client, spend(subject));
    const server *heir = cluster_fail_over(&nodes, primary);
    RUN_OK(client, spend(subject));
    EXPECT_INT(spent(subject), 2);
    expect_failover(1, primary, heir);
}

static void outlive_a_crash(server *primary, const server *survivor) {
    const char *subject = subject_on(primary), *elsewhere = subject_on(survivor);
    const server *heir = cluster_replica(&nodes, primary);
    spend_durably(subject);
    server_kill(primary);

    pat_op ops[] = {pat_with_timeout(spend(subject), BRIEF_MS), spend(elsewhere), pat_ping()};
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    EXPECT_OUTCOME(errs[0], PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(errs[0], primary->address);
    EXPECT_OUTCOME(errs[1], PAT_OK);
    EXPECT_OUTCOME(errs[2], PAT_OK);
    EXPECT_STR(pat_cstr(seen(PAT_EVENT_LOST).address), pat_cstr(primary->address));

    thread_group *promoter = threads_start(1, promote_once_missed, primary);
    RUN_OK(client, spend(subject));
    threads_join(promoter);
    EXPECT_INT(spent(subject), 2);
    expect_failover(2, primary, heir);
}

TEST(replicas_take_over_from_a_running_primary_and_from_the_dead_seed, .threaded = true) {
    own_cluster(&(server_options){.config = "cluster-require-full-coverage no"});
    follow_a_planned_failover(nodes.nodes[1]);
    outlive_a_crash(nodes.nodes[0], nodes.nodes[2]);
}

static void freeze_and_replace(server *primary) {
    const server *heir = cluster_replica(&nodes, primary);
    server_pause(primary);
    server_do(heir, "CLUSTER FAILOVER TAKEOVER");
}

static void leave_a_frozen_primary(server *primary) {
    const char *subject = subject_on(primary);
    const server *heir = cluster_replica(&nodes, primary);
    use_options((pat_client_options){.timeout_ms = 2 * BRIEF_MS});
    WAIT_UNTIL(pat_run(client, spend(subject_on(primary)), NULL) == PAT_OK);
    freeze_and_replace(primary);
    RUN_FAILS(client, spend(subject), PAT_EINDOUBT);
    RUN_OK(client, pat_with_timeout(spend(subject), PATIENCE_MS));
    server_kill(primary);
    EXPECT_INT(server_integer(heir, "GET %s", key_on(heir, subject).ptr), 1);
}

/* Durable writes travel on connections of their own, so the shared one shows no sign of trouble. */
static void leave_it_with_durable_writes_alone(server *primary) {
    const char *subject = subject_on(primary);
    const server *heir = cluster_replica(&nodes, primary);
    const pat_durability briefly = {.replicas = 1, .wait_ms = 20};
    use_options((pat_client_options){.url = primary->url, .timeout_ms = BRIEF_MS});
    WAIT_UNTIL(pat_run(client, pat_durable(spend(subject_on(primary)), &briefly), NULL) == PAT_OK);
    freeze_and_replace(primary);
    WAIT_UNTIL(pat_run(client, pat_durable(spend(subject), &briefly), NULL) == PAT_EINDOUBT &&
               key_on(heir, subject).len > 0);
}

static void restore_after_a_refusal(size_t index, void *slot) {
    (void)index;
    const server *node = nodes.nodes[2];
    const int64_t before = refusals(node, "CLUSTERDOWN");
    WAIT_UNTIL(refusals(node, "CLUSTERDOWN") > before);
    server_do(node, "CLUSTER ADDSLOTS %d", *(int *)slot);
}

static void wait_out_clusterdown(void) {
    const server *node = nodes.nodes[2];
    const char *subject = subject_on(node);
    int slot = slot_of(subject_on(node));
    RUN_OK(client, spend(subject));
    server_do(node, "CLUSTER DELSLOTS %d", slot);
    WAIT_UNTIL(strstr(server_text(node, "CLUSTER INFO"), "cluster_state:fail"));

    pat_error err; /* The deadline may also fall while an attempt is on its way. */
    WAIT_UNTIL(pat_run(client, pat_with_timeout(spend(subject), BRIEF_MS), &err) != PAT_EINDOUBT);
    EXPECT_OUTCOME(err, PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, "CLUSTERDOWN");

    thread_group *mender = threads_start(1, restore_after_a_refusal, &slot);
    RUN_OK(client, spend(subject));
    threads_join(mender);
    EXPECT_INT(spent(subject), 2);
}

TEST(work_resumes_after_clusterdown_and_after_a_primary_freezes, .threaded = true) {
    own_cluster(NULL);
    wait_out_clusterdown();
    leave_a_frozen_primary(nodes.nodes[0]);
    leave_it_with_durable_writes_alone(nodes.nodes[1]);
}
