/* What callbacks may do, and the events that a client reports. */
#include "rig.h"

FIXTURE(loop_setup, loop_teardown)

static void start_next(const pat_error *outcome, void *arg) {
    int *left = arg;
    EXPECT_OUTCOME(*outcome, PAT_OK);
    if (--*left > 0)
        EXPECT(pat_start(async, bump(), start_next, left));
}

TEST(a_callback_may_start_more) {
    int left = 200;
    EXPECT(pat_start(async, bump(), start_next, &left));
    run_loop();
    EXPECT_INT(bumps(), 200);
}

static struct {
    int count;
    uint64_t round_trips[64]; /* As each callback saw them. */
} answered;

static void note_and_spend(const pat_error *outcome, void *slot) {
    EXPECT_OUTCOME(*outcome, PAT_OK);
    EXPECT(slot == &answered.round_trips[answered.count]);
    answered.round_trips[answered.count++] = async_stats().round_trips;
    EXPECT(pat_start(async, spend("ann", NULL), NULL, NULL));
}

/* The calls are fused, so they all complete at once. */
TEST(the_server_gets_work_half_way_through_many_callbacks, .rows = 2) {
    const int count = row == 0 ? 63 : 64, sent_after = row == 0 ? count : count / 2;
    answered.count = 0;
    warm_async();
    for (int i = 0; i < count; i++)
        EXPECT(pat_start(async, spend("ann", NULL), note_and_spend, &answered.round_trips[i]));
    run_loop();
    EXPECT_INT(spent("ann"), count + count);
    for (int i = 0; i < count; i++)
        EXPECT_INT(answered.round_trips[i] - answered.round_trips[0], i < sent_after ? 0 : 1);
}

static void fail_again(const pat_error *outcome, void *arg) {
    const receipt *other = arg;
    EXPECT_OUTCOME(*outcome, PAT_EINVAL);
    if (other->calls == 0)
        EXPECT(pat_start(async, (pat_op){0}, fail_again, arg));
}

TEST(a_callback_that_keeps_failing_does_not_starve_the_loop) {
    receipt other = {0};
    start(bump(), &other);
    EXPECT(pat_start(async, (pat_op){0}, fail_again, &other));
    run_loop();
    EXPECT_DONE(other, PAT_OK);
}

typedef struct {
    pat_ticket own;
    receipt next;
} canceller;

static void cancel_both(const pat_error *outcome, void *arg) {
    canceller *state = arg;
    EXPECT_OUTCOME(*outcome, PAT_OK);
    pat_cancel(async, state->own);
    pat_cancel(async, start(bump(), &state->next));
}

TEST(a_callback_may_cancel) {
    canceller state = {0};
    state.own = pat_start(async, pat_ping(), cancel_both, &state);
    run_loop();
    EXPECT_DONE(state.next, PAT_ECANCELED);
    EXPECT_INT(bumps(), 0);
}

static int completed;

static void check_all_completed(void *wanted) {
    EXPECT_INT(completed, *(int *)wanted);
    async = NULL;
}

static void close_client(const pat_error *outcome, void *wanted) {
    EXPECT_OUTCOME(*outcome, PAT_OK);
    completed++;
    pat_async_close(async, check_all_completed, wanted);
}

TEST(a_callback_may_close_amid_a_fused_batch) {
    int count = 100;
    for (int i = 0; i < count; i++)
        EXPECT(pat_start(async, spend("ann", NULL), close_client, &count));
    run_loop();
    EXPECT(!async);
    EXPECT_INT(spent("ann"), count);
}

static void log_event(const pat_event *event, void *arg) {
    const char **log = arg;
    ck_assert_str_eq(event->address, text("127.0.0.1:%d", proxy_port(wire)));
    EXPECT(event->detail && (event->kind != PAT_EVENT_LOST || *event->detail));
    *log = text("%s%c", *log, "CLFSOBR"[event->kind]);
}

TEST(events_tell_of_connections_and_scripts) {
    const char *log = "";
    use_options((pat_client_options){.on_event = log_event, .event_arg = &log});
    RUN_OK(client, spend("ann", NULL));
    ck_assert_str_eq(log, "C");
    server_do(redis, "SCRIPT FLUSH");
    RUN_OK(client, spend("ann", NULL));
    ck_assert_str_eq(log, "CS");
    proxy_cut(wire);
    RUN_OK(client, pat_ping());
    ck_assert_str_eq(log, "CSLC");
    use_url(NULL);
}

static void run_from_event(const pat_event *event, void *arg) {
    (void)event;
    *(pat_status *)arg = pat_run(client, bump(), NULL);
    EXPECT_INT(client_stats().operations[PAT_OK], 0);
}

TEST(running_from_an_event_is_refused_not_a_deadlock) {
    pat_status inner = PAT_OK;
    use_options((pat_client_options){.on_event = run_from_event, .event_arg = &inner});
    RUN_OK(client, pat_ping());
    EXPECT_STATUS(inner, PAT_EINVAL);
    use_url(NULL);
}

static void close_from_event(const pat_event *event, void *arg) {
    (void)event, (void)arg;
    pat_async_close(async, NULL, NULL);
    async = NULL;
}

TEST(an_event_may_close_an_async_client) {
    use_async((pat_client_options){.on_event = close_from_event});
    receipt done = {0};
    start(bump(), &done);
    run_loop();
    EXPECT(!async);
    EXPECT_DONE(done, bumps() ? PAT_OK : PAT_ECANCELED);
}
