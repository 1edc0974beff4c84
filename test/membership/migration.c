/* A stored result whose slot begins to migrate while it is built. */
#include "helpers.h"

#include "support/cluster.h"

#include <uv.h>

FIXTURE(suite_setup, suite_teardown)

static void on_done(const pat_error *result, void *outcome) {
    *(pat_error *)outcome = *result;
}

static bool has_draft(const server *node) {
    redisReply *const keys = server_command(node, "KEYS tags:set-draft.*");
    const bool found = keys->elements > 0;
    reply_discard(keys);
    return found;
}

TEST(the_old_set_stays_until_the_slot_has_moved) {
    cluster nodes = cluster_start(CLUSTER_PRIMARIES, NULL);
    const pat_client_options options = {.url = nodes.nodes[0]->url, .timeout_ms = PATIENCE_MS};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    const pat_set sets[] = {set_named("a"), set_named("b"), set_named("c")};
    const int slot = cluster_slot(&nodes, S("{:result}"));
    const server *const owner = cluster_owner(&nodes, slot);
    fill(client, "a", 0, 3000);
    fill(client, "b", 2000, 5000);
    fill(client, "c", 4000, UNIVERSE);
    fill(client, "result", 0, 3);

    uv_loop_t loop;
    pat_error outcome = {.status = PAT_ECANCELED};
    EXPECT_INT(uv_loop_init(&loop), 0);
    pat_async *const async = MUST_MAKE(pat_async_new, &loop, &options);
    EXPECT(pat_start(async, membership_store_union(set_named("result"), sets, 3, 0, NULL), on_done,
                     &outcome) != 0);
    WAIT_UNTIL((uv_run(&loop, UV_RUN_NOWAIT), has_draft(owner)));
    const migration move = migration_begin(&nodes, slot, cluster_stranger(&nodes, slot));
    WAIT_UNTIL(
        (uv_run(&loop, UV_RUN_NOWAIT), strstr(server_text(owner, "INFO errorstats"), "TRYAGAIN")));
    EXPECT_INT(size_of(client, "result"), 3);
    migration_finish(&nodes, &move);
    uv_run(&loop, UV_RUN_DEFAULT);
    EXPECT_OUTCOME(outcome, PAT_OK);
    EXPECT_INT(size_of(client, "result"), UNIVERSE);

    pat_async_close(async, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    EXPECT_INT(uv_loop_close(&loop), 0);
    pat_client_free(client);
    cluster_free(&nodes);
}
