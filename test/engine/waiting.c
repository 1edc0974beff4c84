/* Operations that wait for a message, shown with one that waits for a key to exist. */
#include "rig.h"

#include "core/op.h"

FIXTURE(loop_setup, loop_teardown)

typedef struct {
    bool found;
    int steps;
} sighting;

static pat__step_fn on_looked;

static void look(pat__op *op, const pat__replies *replies) {
    (void)replies;
    pat__send(op, PAT_READS, "EXISTS flag");
    op->step = on_looked;
}

static void rest(pat__op *op, const pat__replies *replies) {
    (void)replies;
    pat__op_wait(op, HOUR_MS);
    op->step = look;
}

static void on_looked(pat__op *op, const pat__replies *replies) {
    sighting *const seen = op->out;
    seen->steps++;
    seen->found = replies->at[0]->integer == 1;
    if (!seen->found)
        rest(op, replies);
}

static pat_op new_waiter(pat__step_fn *first, int64_t max_wait_ms, sighting *out) {
    static const pat__op_kind kind = {.name = "await_flag", .out_size = sizeof *out};
    pat__op *const op = pat__op_new(&kind, NULL, out);
    EXPECT(op);
    op->step = first;
    op->max_wait_ms = max_wait_ms;
    op->channel = S("news");
    return pat__op_ready(op);
}

static pat_op await_flag(int64_t max_wait_ms, sighting *out) {
    return new_waiter(look, max_wait_ms, out);
}

static void raise_flag(void) {
    server_do(redis, "SET flag 1");
    server_do(redis, "SPUBLISH news up");
}

static bool is_subscribed(void) {
    return server_text(redis, "EVAL %s 0", "return redis.call('PUBSUB', 'SHARDCHANNELS')[1]");
}

/* Starts a waiter, which looks once at first and once more when its subscription has begun. */
static pat_ticket start_waiting(sighting *seen, receipt *done) {
    const pat_ticket ticket = start(await_flag(HOUR_MS, seen), done);
    TURN_UNTIL(is_subscribed() && seen->steps >= 2);
    return ticket;
}

TEST(one_message_wakes_all_waiters_over_one_subscription) {
    sighting seen[50];
    receipt done[COUNT_OF(seen)] = {0};
    start_waiting(&seen[0], &done[0]);
    for (size_t i = 1; i < COUNT_OF(seen); i++)
        start(await_flag(HOUR_MS, &seen[i]), &done[i]);
    TURN_UNTIL(seen[COUNT_OF(seen) - 1].steps > 0);
    raise_flag();
    run_loop();
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        EXPECT_DONE(done[i], PAT_OK);
        EXPECT(seen[i].found);
    }
    EXPECT_INT(server_calls(redis, "ssubscribe"), 1);
}

TEST(waiting_outlasts_the_timeout_and_ends_with_patience) {
    enum { TIMEOUT_MS = 500, WAIT_MS = 700 };
    sighting seen;
    expect_echo(client, "connected");
    const int64_t began_ms = now_ms();
    RUN_OK(client, pat_with_timeout(await_flag(WAIT_MS, &seen), TIMEOUT_MS));
    EXPECT(!seen.found);
    EXPECT_BETWEEN(now_ms() - began_ms, WAIT_MS, PATIENCE_MS);
}

TEST(a_waiter_is_cancelled_or_closed_at_once, .rows = 2) {
    sighting seen;
    receipt done = {0};
    const pat_ticket ticket = start_waiting(&seen, &done);
    if (row == 0)
        pat_cancel(async, ticket);
    else
        close_async();
    run_loop();
    EXPECT_DONE(done, PAT_ECANCELED);
    EXPECT_ZEROED(seen.steps);
}

TEST(a_message_missed_while_disconnected_is_made_up_for) {
    sighting seen;
    receipt done = {0};
    start_waiting(&seen, &done);
    proxy_cut(wire);
    raise_flag();
    TURN_UNTIL(done.calls > 0);
    EXPECT(seen.found);
}

TEST(a_user_who_may_not_subscribe_polls) {
    sighting seen;
    receipt done = {0};
    server_do(redis, "ACL SETUSER default resetchannels");
    start(await_flag(HOUR_MS, &seen), &done);
    TURN_UNTIL(seen.steps >= 3);
    server_do(redis, "SET flag 1");
    TURN_UNTIL(done.calls > 0);
    EXPECT(seen.found);
}

static void ping_then_rest(pat__op *op, const pat__replies *replies) {
    (void)replies;
    pat__send(op, PAT_READS, "PING");
    op->step = rest;
}

static void stand_at_door(pat__op *op, const pat__replies *replies) {
    (void)replies;
    pat__send(op, PAT_READS, "BLPOP door 0");
    pat__may_block(op, 0);
    op->step = ping_then_rest;
}

TEST(a_message_during_an_early_step_ends_the_next_wait) {
    sighting witness, seen;
    receipt heard = {0}, done = {0};
    start_waiting(&witness, &heard);
    start(new_waiter(stand_at_door, HOUR_MS, &seen), &done);
    TURN_UNTIL(server_info(redis, "blocked_clients") == 1);
    raise_flag();
    TURN_UNTIL(heard.calls > 0);
    server_do(redis, "LPUSH door open");
    TURN_UNTIL(done.calls > 0);
    EXPECT(seen.found);
}

static void doze(pat__op *op, const pat__replies *replies) {
    (void)replies;
    ((sighting *)op->out)->steps++;
    pat__op_wait(op, HOUR_MS);
}

TEST(news_ends_one_wait_only) {
    sighting seen;
    RUN_OK(client, new_waiter(doze, BRIEF_MS, &seen));
    EXPECT_BETWEEN(seen.steps, 2, 6);
}

TEST(a_context_waits_by_polling) {
    sighting seen;
    redisContext *const context = server_connect(redis);
    EXPECT_STATUS(pat_context_run(context, await_flag(BRIEF_MS, &seen), NULL), PAT_OK);
    EXPECT_BETWEEN(seen.steps, 1, 10);
    server_do(redis, "SET flag 1");
    EXPECT_STATUS(pat_context_run(context, await_flag(HOUR_MS, &seen), NULL), PAT_OK);
    EXPECT(seen.found);
    redisFree(context);
}

static pat_op any_operation(rng *random, bool *is_bump) {
    switch (rng_between(random, 0, 5)) {
    case 0:
        return await_flag(HOUR_MS, NULL);
    case 1:
        return new_waiter(stand_at_door, HOUR_MS, NULL);
    case 2:
        return spend("ann", NULL);
    case 3:
        return pat_with_timeout(new_waiter(stand_at_door, 5, NULL), 2);
    default:
        *is_bump = true;
        return bump();
    }
}

TEST(every_call_ends_once_amid_cancels_cuts_and_closing) {
    enum { CALLS = 600 };
    static receipt done[CALLS];
    static bool is_bump[CALLS];
    static pat_ticket tickets[CALLS];
    rng random = rng_new(1);
    for (size_t i = 0; i < CALLS; i++) {
        tickets[i] = start(any_operation(&random, &is_bump[i]), &done[i]);
        pat_cancel(async, tickets[rng_between(&random, 0, (int64_t)i)]);
        if (rng_chance(&random, 2))
            proxy_cut(wire);
        if (rng_chance(&random, 25))
            server_do(redis, rng_chance(&random, 50) ? "SPUBLISH news x" : "LPUSH door open");
        uv_run(&loop, UV_RUN_NOWAIT);
        if (i % 50 == 49) { /* On a busy machine the cuts could outrun every reply. */
            receipt answered = {0};
            start(pat_ping(), &answered);
            TURN_UNTIL(answered.calls > 0);
        }
        if (rng_chance(&random, 1))
            use_async((pat_client_options){0});
    }
    close_async();
    int64_t applied = 0, in_doubt = 0;
    for (size_t i = 0; i < CALLS; i++) {
        EXPECT_INT(done[i].calls, 1);
        applied += is_bump[i] && done[i].outcome.status == PAT_OK;
        in_doubt += is_bump[i] && done[i].outcome.status == PAT_EINDOUBT;
    }
    EXPECT(applied > 0);
    EXPECT_BETWEEN(bumps(), applied, applied + in_doubt);
}
