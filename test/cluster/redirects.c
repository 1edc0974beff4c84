/* Slots that have moved, or are moving. Each test moves a slot of its own. */
#include "rig.h"

SHARED_CLUSTER

static migration begin_moving(int slot) {
    return migration_begin(&nodes, slot, cluster_stranger(&nodes, slot));
}

TEST(moved_is_followed_once_and_remembered) {
    const int slot = slot_of("moved");
    const server *from = cluster_owner(&nodes, slot);
    RUN_OK(client, spend("moved"));
    cluster_migrate(&nodes, slot, cluster_stranger(&nodes, slot));
    for (int i = 0; i < 3; i++) {
        pat_op fused[] = {spend("moved"), spend("moved")};
        RUN_ALL_OK(client, fused, COUNT_OF(fused));
    }
    EXPECT_INT(spent("moved"), 7);
    EXPECT_INT(refusals(from, "MOVED"), 1);
    EXPECT_INT(seen(PAT_EVENT_FAILOVER).count, 0);
}

TEST(ask_runs_once_on_a_target_without_scripts_and_leaves_the_map) {
    const migration m = begin_moving(slot_of("asked"));
    RUN_OK(client, spend("asked"));
    RUN_OK(client, spend("asked"));
    EXPECT_INT(refusals(m.from, "ASK"), 2);
    EXPECT_INT(refusals(m.to, "MOVED") + refusals(m.to, "NOSCRIPT"), 0);
    migration_finish(&nodes, &m);
    EXPECT_INT(spent("asked"), 2);
}

TEST(a_fused_call_whose_keys_are_split_runs_each_where_it_is) {
    /* A hash tag ends at the first brace, so these share a slot. */
    const char *const gone = "split}gone", *const stays = "split}stays", *const fresh = "split}new";
    RUN_OK(client, spend(gone));
    RUN_OK(client, spend(stays));
    const migration m = begin_moving(slot_of(gone));
    migration_move_key(&m, key_on(m.from, gone));
    pat_op ops[] = {spend(gone), spend(stays), spend(fresh), spend(gone)};
    RUN_ALL_OK(client, ops, COUNT_OF(ops));
    EXPECT_INT(refusals(m.from, "TRYAGAIN"), 1);
    migration_finish(&nodes, &m);
    EXPECT_INT(spent(gone), 3);
    EXPECT_INT(spent(stays), 2);
    EXPECT_INT(spent(fresh), 1);
}

static void finish_after_a_refusal(size_t index, void *arg) {
    (void)index;
    const migration *m = arg;
    const int64_t before = refusals(m->from, "TRYAGAIN");
    WAIT_UNTIL(refusals(m->from, "TRYAGAIN") > before);
    migration_finish(&nodes, m);
}

TEST(tryagain_is_retried_until_the_deadline_or_the_end_of_the_migration, .threaded = true) {
    const pat_str keys[] = {S("{pair}a"), S("{pair}b")};
    pat_script *both = MUST_MAKE(pat_script_new, PAT_WRITES,
                                 S("redis.call('INCR', KEYS[1]) redis.call('INCR', KEYS[2])"));
    RUN_OK(client, pat_script_call(both, keys, 2, NULL, 0, NULL));
    migration m = begin_moving(cluster_slot(&nodes, keys[0]));
    migration_move_key(&m, keys[0]);

    /* The deadline may also fall while an attempt is on its way. */
    pat_error err;
    WAIT_UNTIL(pat_run(client, pat_with_timeout(pat_script_call(both, keys, 2, NULL, 0, NULL), 100),
                       &err) != PAT_EINDOUBT);
    EXPECT_OUTCOME(err, PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, "being migrated");

    thread_group *mover = threads_start(1, finish_after_a_refusal, &m);
    RUN_OK(client, pat_script_call(both, keys, 2, NULL, 0, NULL));
    threads_join(mover);
    EXPECT_INT(server_integer(m.to, "GET {pair}a"), 2);
    EXPECT_INT(server_integer(m.to, "GET {pair}b"), 2);
    pat_script_free(both);
}

TEST(a_durable_write_follows_ask) {
    const migration m = begin_moving(slot_of("durable"));
    /* Redis 8 hides the keys of a slot that a replica does not serve yet, so count its writes. */
    const server *replica = cluster_replica(&nodes, m.to);
    WAIT_UNTIL(server_info(replica, "slave_repl_offset") ==
               server_info(m.to, "master_repl_offset"));
    const int64_t before = server_info(replica, "rdb_changes_since_last_save");
    RUN_OK(client,
           pat_durable(spend("durable"), &(pat_durability){.replicas = 1, .wait_ms = PATIENCE_MS}));
    EXPECT(server_info(replica, "rdb_changes_since_last_save") > before);
    migration_finish(&nodes, &m);
    EXPECT_INT(spent("durable"), 1);
}

/* Has a proxy answer one INCR with a redirect to target, written with this host. */
static void expect_followed(const char *code, const char *host, const server *target) {
    server *origin = server_start(NULL);
    proxy *wire = proxy_start(origin);
    proxy_inject(
        wire, (proxy_fault){.action = ANSWER_INSTEAD,
                            .command = "INCR",
                            .bytes = pat_cstr(text("-%s 1 %s:%d\r\n", code, host, target->port))});
    use_options((pat_client_options){.url = proxy_url(wire)});
    RUN_OK(client, pat_command(PAT_WRITES, (pat_str[]){S("INCR"), S("n")}, 2, NULL));
    EXPECT_INT(server_integer(target, "GET n"), 1);
    EXPECT_INT(server_integer(origin, "GET n"), 0);
    proxy_free(wire);
    server_free(origin);
}

TEST(a_redirect_may_name_a_bare_ipv6_address) {
    SKIP_UNLESS(ipv6_available());
    server *target = server_start(&(server_options){.ipv6 = true});
    expect_followed("ASK", "::1", target);
    server_free(target);
}

TEST(a_redirect_without_a_host_means_the_host_that_was_asked) {
    server *target = server_start(NULL);
    expect_followed("MOVED", "", target);
    server_free(target);
}

TEST(nodes_that_announce_no_host_are_reached) {
    const int slot = slot_of("nameless");
    db_do("CONFIG SET cluster-preferred-endpoint-type unknown-endpoint");
    RUN_OK(client, spend("nameless"));
    cluster_migrate(&nodes, slot, cluster_stranger(&nodes, slot));
    RUN_OK(client, spend("nameless"));
    db_do("CONFIG SET cluster-preferred-endpoint-type ip");
    EXPECT_INT(spent("nameless"), 2);
}
