/* Finding the cluster, and sending each operation straight to its node. */
#include "rig.h"

SHARED_CLUSTER

static void spend_on_every_primary(void) {
    const char *subjects[CLUSTER_PRIMARIES];
    pat_op ops[CLUSTER_PRIMARIES];
    for (size_t i = 0; i < CLUSTER_PRIMARIES; i++)
        ops[i] = spend(subjects[i] = subject_on(nodes.nodes[i]));
    RUN_ALL_OK(client, ops, CLUSTER_PRIMARIES);
    for (size_t i = 0; i < CLUSTER_PRIMARIES; i++)
        EXPECT_INT(spent(subjects[i]), 1);
}

TEST(the_url_of_any_node_leads_to_all_without_a_redirect, .rows = CLUSTER_NODES) {
    use_options((pat_client_options){.url = nodes.nodes[row]->url});
    spend_on_every_primary();
    EXPECT_INT(client_stats().retries, 0);
    EXPECT_INT(seen(PAT_EVENT_FAILOVER).count, 0);
}

TEST(a_unix_socket_leads_to_the_cluster_too) {
    use_options((pat_client_options){.url = text("unix://%s", nodes.nodes[1]->socket_path)});
    spend_on_every_primary();
}

TEST(seeds_that_refuse_or_stay_silent_are_passed_over) {
    proxy *silent = proxy_start(nodes.nodes[0]);
    proxy_blackhole(silent, true);
    use_options((pat_client_options){.url = text("redis://127.0.0.1:%d,127.0.0.1:%d,%s",
                                                 port_reserve().number, proxy_port(silent),
                                                 nodes.nodes[2]->address)});
    spend_on_every_primary();
    EXPECT(proxy_count(silent).connections > 0);
    proxy_free(silent);
}

TEST(dead_seeds_alone_are_named_as_such) {
    use_options((pat_client_options){.url = text("redis://127.0.0.1:%d,127.0.0.1:%d",
                                                 port_reserve().number, port_reserve().number),
                                     .timeout_ms = 300});
    const pat_error err = RUN_FAILS(client, spend("ada"), PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, "no seed of the cluster answers");
    EXPECT_MENTIONS(err, "127.0.0.1");
}

TEST(several_seeds_must_be_cluster_nodes) {
    server *plain = server_start(NULL);
    use_options((pat_client_options){.url = text("%s,%s", plain->url, plain->address)});
    EXPECT_MENTIONS(RUN_FAILS(client, spend("ada"), PAT_ESERVER), "not a cluster node");
    server_free(plain);
}

TEST(a_cluster_without_slots_is_named_as_such) {
    server *lone = server_start(&(server_options){
        .config = text("cluster-enabled yes\ncluster-port %d", port_reserve().number)});
    use_options((pat_client_options){.url = lone->url, .timeout_ms = 500});
    EXPECT_MENTIONS(RUN_FAILS(client, spend("ada"), PAT_EUNAVAILABLE), "knows of no slots");
    server_free(lone);
}

static void resume_when_others_ran(size_t index, void *subjects) {
    (void)index;
    for (size_t i = 1; i < CLUSTER_PRIMARIES; i++)
        WAIT_UNTIL(spent(((const char **)subjects)[i]) == 1);
    server_do(nodes.nodes[0], "CLIENT UNPAUSE");
}

TEST(a_pipeline_reaches_all_nodes_before_the_first_has_answered, .threaded = true) {
    const char *subjects[CLUSTER_PRIMARIES];
    pat_op ops[CLUSTER_PRIMARIES];
    for (size_t i = 0; i < CLUSTER_PRIMARIES; i++)
        ops[i] = spend(subjects[i] = subject_on(nodes.nodes[i]));
    server_do(nodes.nodes[0], "CLIENT PAUSE %d WRITE", 2 * PATIENCE_MS);
    thread_group *watcher = threads_start(1, resume_when_others_ran, subjects);
    RUN_ALL_OK(client, ops, CLUSTER_PRIMARIES);
    threads_join(watcher);
    EXPECT_INT(spent(subjects[0]), 1);
}

TEST(operations_fuse_within_a_slot_only) {
    const char *subjects[] = {subject_on(nodes.nodes[0]), subject_on(nodes.nodes[0])};
    pat_op ops[20];
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = spend(subjects[i % 2]);
    RUN_ALL_OK(client, ops, COUNT_OF(ops));
    EXPECT_INT(db_calls("evalsha"), 2);
    EXPECT_INT(spent(subjects[0]), 10);
    EXPECT_INT(spent(subjects[1]), 10);
}

TEST(any_key_is_hashed_as_the_server_does) {
    rng random = rng_new(1);
    pat_op ops[500];
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        char key[8];
        for (size_t k = 0; k < sizeof key; k++)
            key[k] = "{}{}ab\xff"[rng_between(&random, 0, 7)];
        const pat_str words[] = {S("INCR"), {key, (size_t)rng_between(&random, 0, sizeof key)}};
        ops[i] = pat_command(PAT_WRITES, words, COUNT_OF(words), NULL);
    }
    RUN_ALL_OK(client, ops, COUNT_OF(ops));
    EXPECT_INT(client_stats().retries, 0);
}

TEST(a_script_with_keys_in_two_slots_is_refused) {
    pat_script *script = MUST_MAKE(pat_script_new, PAT_WRITES, S("return 1"));
    const pat_str keys[] = {S("a"), S("b")};
    const pat_error err =
        RUN_FAILS(client, pat_script_call(script, keys, 2, NULL, 0, NULL), PAT_ESERVER);
    EXPECT_MENTIONS(err, "slot");
    pat_script_free(script);
}

static const char *const acl_rules[] = {"-@dangerous", "-cluster", "-script"};

TEST(an_acl_user_reaches_every_node, .rows = COUNT_OF(acl_rules)) {
    db_do("ACL SETUSER app reset on >secret ~app:* +@all %s", acl_rules[row]);
    use_options((pat_client_options){.username = "app", .password = "secret"});
    spend_on_every_primary();
    spend_on_every_primary();
    EXPECT_INT(seen(PAT_EVENT_FAILOVER).count, 0);
    RUN_FAILS(client, pat_command(PAT_READS, (pat_str[]){S("GET"), S("other")}, 2, NULL),
              PAT_EAUTH);
}

TEST(a_wrong_password_is_reported_for_any_number_of_seeds, .rows = 2) {
    const char *url = nodes.nodes[0]->url;
    use_options((pat_client_options){.url = row ? text("%s,%s", url, nodes.nodes[1]->address) : url,
                                     .username = "nobody",
                                     .password = "hunter2"});
    const pat_error err = RUN_FAILS(client, spend("ada"), PAT_EAUTH);
    EXPECT_MENTIONS(err, "password");
    EXPECT_HIDES(err, "hunter2");
}

TEST(the_health_report_covers_every_primary) {
    const server *evicting = nodes.nodes[1];
    server_do(evicting, "CONFIG SET maxmemory 1gb maxmemory-policy allkeys-lru");
    pat_health report;
    RUN_OK(client, pat_health_check(PAT_USE_LOCKS, &report));
    EXPECT_INT(report.topology, PAT_TOPOLOGY_CLUSTER);
    EXPECT_INT(report.server_count, CLUSTER_PRIMARIES);
    for (size_t i = 0; i < report.server_count; i++) {
        EXPECT(report.servers[i].is_primary);
        EXPECT_INT(report.servers[i].replicas, 1);
    }
    int problems = 0;
    for (const pat_finding *f = report.findings; f < report.findings + report.finding_count; f++) {
        if (f->severity == PAT_FINDING_PROBLEM) {
            problems++;
            EXPECT_STR(report.servers[f->server].address, pat_cstr(evicting->address));
        }
    }
    EXPECT_INT(problems, 1);
    EXPECT(!report.healthy);
    pat_health_clear(&report);
}

TEST(a_durable_write_is_on_the_replica_of_its_own_node, .rows = CLUSTER_PRIMARIES) {
    const server *primary = nodes.nodes[row];
    const char *subject = subject_on(primary);
    RUN_OK(client,
           pat_durable(spend(subject), &(pat_durability){.replicas = 1, .wait_ms = PATIENCE_MS}));
    EXPECT(key_on(cluster_replica(&nodes, primary), subject).len > 0);
    RUN_FAILS(client, pat_durable(spend(subject), &(pat_durability){.replicas = 2, .wait_ms = 20}),
              PAT_EINDOUBT);
    EXPECT_INT(spent(subject), 2);
}
