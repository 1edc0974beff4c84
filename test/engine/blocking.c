/* Ending a command that the server holds. Each would otherwise wait for ever. */
#include "rig.h"

FIXTURE(loop_setup, loop_teardown)

static pat_op pop(redisReply **out) {
    return pat_with_timeout(command(PAT_WRITES, "BLPOP jobs 0", out), PAT_OFF);
}

static pat_ticket start_blocked(redisReply **out, receipt *done) {
    const pat_ticket ticket = start(pop(out), done);
    TURN_UNTIL(server_info(redis, "blocked_clients") == 1);
    return ticket;
}

static void expect_cancelled(const receipt *done) {
    TURN_UNTIL(done->calls > 0);
    EXPECT_DONE(*done, PAT_ECANCELED);
    EXPECT_INT(server_info(redis, "blocked_clients"), 0);
}

TEST(closing_ends_a_blocked_command) {
    receipt done = {0};
    start_blocked(NULL, &done);
    pat_async_close(async, NULL, NULL);
    async = NULL;
    expect_cancelled(&done);
}

TEST(a_full_backlog_does_not_stop_a_cancel) {
    receipt done = {0};
    use_async((pat_client_options){.max_pending = 1});
    pat_cancel(async, start_blocked(NULL, &done));
    expect_cancelled(&done);
    EXPECT_INT(async_stats().operations[PAT_OK], 0);
    EXPECT_INT(async_stats().backlog, 0);
}

/* The two travel on different connections, so the server may see the cancel first. */
TEST(a_cancel_that_finds_nothing_blocked_is_repeated) {
    receipt done = {0};
    const pat_ticket ticket = start_blocked(NULL, &done);
    proxy_inject(wire, (proxy_fault){ANSWER_INSTEAD, "CLIENT", .bytes = S(":0\r\n")});
    pat_cancel(async, ticket);
    expect_cancelled(&done);
}

TEST(an_item_taken_before_the_cancel_is_delivered) {
    redisReply *job;
    receipt done = {0};
    const pat_ticket ticket = start_blocked(&job, &done);
    server_do(redis, "LPUSH jobs one");
    pat_cancel(async, ticket);
    run_loop();
    EXPECT_DONE(done, PAT_OK);
    EXPECT_INT(job->elements, 2);
    freeReplyObject(job);
}

TEST(a_user_who_may_not_unblock_gets_the_real_outcome) {
    receipt done = {0};
    server_do(redis, "ACL SETUSER default -client");
    pat_cancel(async, start_blocked(NULL, &done));
    TURN_UNTIL(server_info(redis, "total_error_replies") > 0);
    server_do(redis, "LPUSH jobs one");
    run_loop();
    EXPECT_DONE(done, PAT_OK);
}
