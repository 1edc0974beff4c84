/* The libuv client: starting, cancelling and closing. */
#include "rig.h"

FIXTURE(loop_setup, loop_teardown)

static void count_call(void *calls) {
    ++*(int *)calls;
}

/* Starts a write, and returns once the server has applied it and its reply is held back. */
static pat_ticket start_held_write(receipt *done) {
    warm_async();
    proxy_hold(wire);
    pat_ticket ticket = start(bump(), done);
    TURN_UNTIL(bumps() == 1);
    return ticket;
}

TEST(done_runs_once_and_never_inside_start) {
    receipt good = {0}, bad = {0}, null = {0}, empty = {0};
    pat_verdict verdict;
    start(spend("ann", &verdict), &good);
    start(ratelimit_check(NULL, S("ann"), 1, NULL), &bad);
    start((pat_op){0}, &null);
    start(bump(), NULL);
    EXPECT(pat_start_all(async, NULL, 0, NULL, record, &empty));
    EXPECT_INT(good.calls + bad.calls + null.calls + empty.calls, 0);
    run_loop();
    EXPECT_DONE(good, PAT_OK);
    EXPECT_DONE(bad, PAT_EINVAL);
    EXPECT_DONE(null, PAT_EINVAL);
    EXPECT_DONE(empty, PAT_OK);
    EXPECT(verdict.allowed);
    EXPECT_INT(bumps(), 1);
}

TEST(an_idle_client_does_not_keep_the_loop_alive) {
    EXPECT(!uv_loop_alive(&loop));
    warm_async();
    EXPECT(!uv_loop_alive(&loop));
    EXPECT_INT(proxy_count(wire).open, 1);
}

TEST(one_turn_leaves_in_one_write) {
    warm_async();
    uint64_t trips = async_stats().round_trips;
    for (int i = 0; i < 100; i++)
        start(i % 2 ? bump() : spend("ann", NULL), NULL);
    EXPECT_INT(async_stats().backlog, 100);
    run_loop();
    EXPECT_INT(async_stats().round_trips - trips, 1);
    EXPECT_INT(async_stats().backlog, 0);
    EXPECT_INT(bumps() + spent("ann"), 100);
}

TEST(a_pipeline_has_one_callback) {
    pat_op ops[] = {bump(), {0}, bump()};
    pat_error errs[COUNT_OF(ops)];
    receipt done = {0};
    EXPECT(pat_start_all(async, ops, COUNT_OF(ops), errs, record, &done));
    EXPECT(!ops[0].state && !ops[2].state);
    memset(ops, 0xff, sizeof ops); /* The array is the caller's again. */
    run_loop();
    EXPECT_DONE(done, PAT_EPARTIAL);
    EXPECT_OUTCOME(errs[0], PAT_OK);
    EXPECT_OUTCOME(errs[1], PAT_EINVAL);
    EXPECT_OUTCOME(errs[2], PAT_OK);
}

TEST(a_closed_port_gives_one_callback) {
    server_stop(redis);
    use_async((pat_client_options){.url = redis->url, .timeout_ms = BRIEF_MS});
    receipt done = {0};
    start(bump(), &done);
    run_loop();
    close_async();
    EXPECT_DONE(done, PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(done.outcome, redis->address);
}

/* The loop has not run since the restart, so it has not seen the connection end. */
TEST(a_restart_between_runs_of_the_loop_goes_unnoticed) {
    use_async((pat_client_options){.url = redis->url});
    warm_async();
    server_restart(redis);
    warm_async();
}

TEST(a_reply_that_arrived_in_time_survives_a_stalled_loop) {
    warm_async();
    receipt done = {0};
    proxy_hold(wire);
    start(pat_with_timeout(bump(), 2 * BRIEF_MS), &done);
    TURN_UNTIL(bumps() == 1);
    SKIP_UNLESS(done.calls == 0);
    proxy_release(wire);
    sleep_ms(3 * BRIEF_MS);
    run_loop();
    EXPECT_DONE(done, PAT_OK);
}

TEST(a_deadline_counts_from_the_start_not_from_the_loops_last_turn) {
    warm_async();
    sleep_ms(BRIEF_MS);
    proxy_hold(wire);
    receipt done = {0};
    int64_t began_ms = now_ms();
    start(pat_with_timeout(bump(), BRIEF_MS), &done);
    run_loop();
    EXPECT_DONE(done, PAT_EINDOUBT);
    EXPECT_BETWEEN(now_ms() - began_ms, BRIEF_MS - 10, PATIENCE_MS / 2);
}

TEST(the_backlog_is_bounded_and_drains) {
    use_async((pat_client_options){.max_pending = 3});
    receipt done[4] = {0}, pair = {0};
    start(bump(), &done[0]);
    start(bump(), &done[1]);
    EXPECT(pat_start_all(async, (pat_op[]){bump(), bump()}, 2, NULL, record, &pair));
    start(bump(), &done[2]);
    start(bump(), &done[3]);
    run_loop();
    EXPECT_DONE(pair, PAT_EOVERLOADED);
    EXPECT_DONE(done[2], PAT_OK);
    EXPECT_DONE(done[3], PAT_EOVERLOADED);
    EXPECT_INT(bumps(), 3);
    warm_async();
}

TEST(cancelled_work_is_not_sent, .rows = 2) {
    if (row == 1)
        warm_async();
    receipt kept = {0}, single = {0}, pipeline = {0};
    pat_ticket first = start(spend("ann", NULL), &single);
    pat_ticket second =
        pat_start_all(async, (pat_op[]){bump(), bump()}, 2, NULL, record, &pipeline);
    start(spend("ann", NULL), &kept);
    pat_cancel(async, first);
    pat_cancel(async, first);
    pat_cancel(async, second);
    EXPECT_INT(single.calls + pipeline.calls, 0);
    run_loop();
    EXPECT_DONE(single, PAT_ECANCELED);
    EXPECT_DONE(pipeline, PAT_ECANCELED);
    EXPECT_DONE(kept, PAT_OK);
    EXPECT_INT(spent("ann"), 1);
    EXPECT_INT(bumps(), 0);
}

TEST(cancelling_sent_work_reports_its_real_outcome) {
    receipt done = {0};
    pat_cancel(async, start_held_write(&done));
    proxy_release(wire);
    run_loop();
    EXPECT_DONE(done, PAT_OK);
}

TEST(a_cancelled_read_is_not_resent) {
    receipt done = {0};
    proxy_inject(wire, (proxy_fault){HOLD_REPLY, .command = "GET"});
    pat_ticket ticket = start(command(PAT_READS, "GET key", NULL), &done);
    TURN_UNTIL(server_calls(redis, "get") == 1);
    pat_cancel(async, ticket);
    proxy_cut(wire);
    proxy_release(wire);
    run_loop();
    EXPECT_DONE(done, PAT_ECANCELED);
    EXPECT_INT(server_calls(redis, "get"), 1);
}

TEST(a_stale_ticket_cancels_nothing) {
    pat_ticket stale = start(pat_ping(), NULL);
    run_loop();
    receipt done = {0};
    start(bump(), &done);
    pat_cancel(async, stale);
    pat_cancel(async, 0);
    pat_cancel(async, UINT64_MAX);
    pat_cancel(NULL, stale);
    run_loop();
    EXPECT_DONE(done, PAT_OK);
}

TEST(closing_cancels_the_unsent_and_awaits_the_sent) {
    receipt sent = {0}, unsent = {0}, late = {0};
    int closed = 0;
    start_held_write(&sent);
    start(bump(), &unsent);
    pat_async_close(async, count_call, &closed);
    pat_async_close(async, count_call, &closed);
    EXPECT_INT(pat_start(async, bump(), record, &late), 0);
    async = NULL;
    TURN_UNTIL(unsent.calls > 0);
    EXPECT_INT(closed, 0);
    proxy_release(wire);
    run_loop();
    EXPECT_DONE(sent, PAT_OK);
    EXPECT_DONE(unsent, PAT_ECANCELED);
    EXPECT_INT(late.calls, 0);
    EXPECT_INT(closed, 1);
    EXPECT_INT(bumps(), 1);
}

TEST(closing_works_at_every_stage_of_connecting) {
    for (int turns = 0; turns < 12; turns++) {
        use_async((pat_client_options){.url = text("localhost:%d", proxy_port(wire))});
        receipt done = {0};
        int64_t before = bumps();
        start(bump(), &done);
        for (int i = 0; i < turns; i++)
            uv_run(&loop, UV_RUN_ONCE);
        close_async();
        EXPECT_DONE(done, bumps() > before ? PAT_OK : PAT_ECANCELED);
    }
}

TEST(a_null_client_consumes_and_ignores) {
    receipt done = {0};
    pat_op ops[] = {bump()};
    EXPECT_INT(pat_start(NULL, bump(), record, &done), 0);
    EXPECT_INT(pat_start_all(NULL, ops, 1, NULL, record, &done), 0);
    pat_async_close(NULL, count_call, &done.calls);
    run_loop();
    EXPECT(!ops[0].state);
    EXPECT_INT(done.calls, 0);
}
