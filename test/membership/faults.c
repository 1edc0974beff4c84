/* What happens to a set, a draft or the server while an operation is under way. */
#include "helpers.h"

#include <uv.h>

static server *own;
static proxy *wire;
static pat_client *direct;
static uv_loop_t loop;
static pat_async *async;
static pat_error outcome;
static bool done;

static void setup(void) {
    suite_setup();
    own = server_start(NULL);
    wire = proxy_start(own);
    pat_client_options options = {.url = own->url, .timeout_ms = PATIENCE_MS};
    direct = MUST_MAKE(pat_client_new, &options);
    options.url = proxy_url(wire);
    EXPECT_INT(uv_loop_init(&loop), 0);
    async = MUST_MAKE(pat_async_new, &loop, &options);
    fill(direct, "a", 0, UNIVERSE);
    fill(direct, "b", 0, UNIVERSE);
    fill(direct, "result", 0, 3);
}

static void teardown(void) {
    pat_async_close(async, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    EXPECT_INT(uv_loop_close(&loop), 0);
    pat_client_free(direct);
    proxy_free(wire);
    server_free(own);
    suite_teardown();
}

FIXTURE(setup, teardown)

static void on_done(const pat_error *result, void *unused) {
    (void)unused;
    outcome = *result;
    done = true;
}

/* Starts op, and returns when its next page after that many has been read and not yet delivered. */
static pat_ticket start_and_halt(pat_op op, int pages) {
    const int64_t before = server_calls(own, "sscan");
    proxy_inject(wire, (proxy_fault){.action = HOLD_REPLY, .command = "SSCAN", .skip = pages});
    done = false;
    const pat_ticket ticket = pat_start(async, op, on_done, NULL);
    WAIT_UNTIL((uv_run(&loop, UV_RUN_NOWAIT), server_calls(own, "sscan") > before + pages));
    return ticket;
}

static pat_status resume(void) {
    proxy_release(wire);
    WAIT_UNTIL((uv_run(&loop, UV_RUN_NOWAIT), done));
    return outcome.status;
}

static pat_op store_union(void) {
    const pat_set sets[] = {set_named("a"), set_named("b")};
    return membership_store_union(set_named("result"), sets, 2, 0, NULL);
}

static const char *draft_key(void) {
    redisReply *const keys = server_command(own, "KEYS tags:set-draft.*");
    EXPECT_INT(keys->elements, 1);
    const char *const key = text("%s", keys->element[0]->str);
    reply_discard(keys);
    return key;
}

TEST(a_cancelled_run_leaves_only_a_draft_that_expires) {
    pat_cancel(async, start_and_halt(store_union(), 2));
    EXPECT_STATUS(resume(), PAT_ECANCELED);
    EXPECT_INT(size_of(direct, "result"), 3);
    EXPECT_BETWEEN(server_integer(own, "PTTL %s", draft_key()), 1, 5 * MINUTE_MS);
    EXPECT_INT(server_integer(own, "DBSIZE"), 4);
}

TEST(a_draft_that_lost_members_is_not_published, .rows = 2) {
    start_and_halt(store_union(), 2);
    server_do(own, row ? "DEL %s" : "SPOP %s", draft_key());
    EXPECT_STATUS(resume(), PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(outcome, "run it again");
    EXPECT_INT(size_of(direct, "result"), 3);
    EXPECT_INT(server_integer(own, "DBSIZE"), 3);
}

TEST(a_lost_reply_costs_a_draft_nothing) {
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "EVALSHA", .skip = 2});
    EXPECT(pat_start(async, store_union(), on_done, NULL) != 0);
    EXPECT_STATUS(resume(), PAT_OK);
    EXPECT_INT(proxy_count(wire).faults, 1);
    EXPECT_INT(size_of(direct, "result"), UNIVERSE);
}

TEST(an_add_is_sent_again_only_if_nobody_reads_its_count, .rows = 2) {
    const pat_str member = S("new");
    int64_t added;
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "SADD"});
    EXPECT(pat_start(async, membership_add(family, S("a"), &member, 1, row ? &added : NULL),
                     on_done, NULL) != 0);
    EXPECT_STATUS(resume(), row ? PAT_EINDOUBT : PAT_OK);
}

/* A new process scans in a new order, so the old cursor would skip some members and repeat others.
 */
TEST(a_restart_in_the_middle_does_not_falsify_the_result, .rows = 2) {
    const pat_set sets[] = {set_named("a"), set_named("b")};
    int64_t size;
    start_and_halt(row ? membership_store_intersection(set_named("result"), sets, 2, 0, &size)
                       : membership_count_intersection(sets, 2, &size),
                   3);
    server_do(own, "SAVE");
    server_restart(own);
    proxy_cut(wire);
    EXPECT_STATUS(resume(), PAT_OK);
    EXPECT_INT(size, UNIVERSE);
}

/* The set is thinned to just above where its table shrinks, and then past that point meanwhile. */
TEST(a_table_that_shrinks_repeats_no_member) {
    enum { BUCKETS = 8192, STAYING = BUCKETS / 13, BEFORE = BUCKETS / 8 + 100 };
    const pat_set sets[] = {set_named("a"), set_named("b")};
    thin(direct, "b", STAYING, UNIVERSE - 1000);
    for (int round = 0; round < 16; round++) {
        int64_t size;
        const int first = round * 5;
        fill(direct, "a", 0, UNIVERSE);
        thin(direct, "a", BEFORE, UNIVERSE);
        thin(direct, "a", 0, first);
        start_and_halt(membership_count_intersection(sets, 2, &size), 0);
        thin(direct, "a", STAYING, BEFORE);
        EXPECT_STATUS(resume(), PAT_OK);
        EXPECT_INT(size, STAYING - first);
    }
}

TEST(a_set_that_collapses_is_read_again) {
    const pat_set sets[] = {set_named("a"), set_named("b")};
    int64_t size;
    thin(direct, "a", UNIVERSE - 1, UNIVERSE);
    start_and_halt(membership_count_intersection(sets, 2, &size), 3);
    thin(direct, "a", 20, UNIVERSE);
    EXPECT_STATUS(resume(), PAT_OK);
    EXPECT_INT(size, 20);
}
