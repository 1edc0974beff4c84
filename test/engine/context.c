/* Operations on the application's own redisContext. */
#include "rig.h"

#include <signal.h>

static redisContext *context;

static void setup(void) {
    rig_setup();
    context = redisConnect("127.0.0.1", proxy_port(wire));
    EXPECT(context && !context->err);
}

static void teardown(void) {
    redisFree(context);
    rig_teardown();
}

FIXTURE(setup, teardown)

static pat_error run(pat_op op) {
    pat_error err;
    pat_status status = pat_context_run(context, op, &err);
    EXPECT_STATUS(status, err.status);
    return err;
}

TEST(operations_mix_with_the_callers_own_commands) {
    reply_discard(redisCommand(context, "SELECT 2"));
    for (int i = 1; i <= 3; i++) {
        pat_verdict verdict;
        EXPECT_OUTCOME(run(spend("ann", &verdict)), PAT_OK);
        EXPECT_INT(verdict.remaining, LIMIT - i);
        EXPECT_INT(reply_to_integer(redisCommand(context, "DBSIZE")), 1);
    }
    EXPECT_INT(server_calls(redis, "script|load") + server_calls(redis, "eval"), 1);
    EXPECT_INT(server_integer(redis, "DBSIZE"), 0);
}

TEST(a_pipeline_follows_the_usual_conventions) {
    pat_op ops[] = {spend("ann", NULL),
                    {0},
                    command(PAT_REPEATABLE, "SCRIPT FLUSH", NULL),
                    spend("ann", NULL),
                    command(PAT_READS, "NO-SUCH-COMMAND", NULL)};
    const pat_status wanted[] = {PAT_OK, PAT_EINVAL, PAT_OK, PAT_OK, PAT_ESERVER};
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_context_run_all(context, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        EXPECT_OUTCOME(errs[i], wanted[i]);
        EXPECT(!ops[i].state);
    }
    EXPECT_INT(spent("ann"), 2);
}

TEST(a_broken_context_is_refused_until_it_is_reconnected) {
    proxy_inject(wire, (proxy_fault){DROP_REPLY, .command = "INCR"});
    EXPECT_OUTCOME(run(bump()), PAT_EINDOUBT);
    EXPECT(context->err);
    EXPECT_OUTCOME(run(bump()), PAT_EUNAVAILABLE);
    EXPECT_INT(redisReconnect(context), REDIS_OK);
    EXPECT_OUTCOME(run(bump()), PAT_OK);
    EXPECT_INT(bumps(), 2);
}

TEST(the_contexts_timeout_applies) {
    EXPECT_INT(redisSetTimeout(context, (struct timeval){.tv_usec = 50000}), REDIS_OK);
    proxy_hold(wire);
    EXPECT_OUTCOME(run(pat_ping()), PAT_EUNAVAILABLE);
    proxy_release(wire);
    EXPECT_OUTCOME(run(pat_ping()), PAT_EUNAVAILABLE); /* It would read the late reply. */
}

TEST(a_malformed_reply_is_a_protocol_error) {
    proxy_inject(wire, (proxy_fault){REPLACE_REPLY, .bytes = S("?\r\n")});
    EXPECT_OUTCOME(run(pat_ping()), PAT_EPROTOCOL);
}

TEST(a_malformed_reply_leaves_the_writes_behind_it_in_doubt) {
    proxy_inject(wire, (proxy_fault){REPLACE_REPLY, .bytes = S("?\r\n")});
    pat_op ops[] = {pat_ping(), bump(), pat_ping()};
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_context_run_all(context, ops, COUNT_OF(ops), errs), PAT_EINDOUBT);
    EXPECT_OUTCOME(errs[0], PAT_EPROTOCOL);
    EXPECT_OUTCOME(errs[1], PAT_EINDOUBT);
    EXPECT_OUTCOME(errs[2], PAT_EUNAVAILABLE);
}

TEST(a_closed_peer_raises_no_signal) {
    EXPECT(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    redisFree(context);
    context = server_connect(redis);
    server_kill(redis);
    EXPECT_OUTCOME(run(pat_ping()), PAT_EUNAVAILABLE);
}

TEST(what_cannot_run_here_is_refused) {
    EXPECT_OUTCOME(run(pat_with_timeout(bump(), 1000)), PAT_EINVAL);
    EXPECT_STATUS(pat_context_run(NULL, bump(), NULL), PAT_EINVAL);
    redisContext *nonblocking = redisConnectUnixNonBlock(redis->socket_path);
    EXPECT_STATUS(pat_context_run(nonblocking, bump(), NULL), PAT_EINVAL);
    redisFree(nonblocking);
    EXPECT_INT(bumps(), 0);
}
