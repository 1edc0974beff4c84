/* Lost replies, deadlines and outages: every status must tell the truth about what was applied. */
#include "rig.h"

FIXTURE(rig_setup, rig_teardown)

static pat_error expect_timeout(pat_op op, pat_status status) {
    int64_t began_ms = now_ms();
    pat_error err = RUN_FAILS(client, op, status);
    EXPECT_BETWEEN(now_ms() - began_ms, BRIEF_MS - 10, PATIENCE_MS / 2);
    return err;
}

static pat_op briefly(pat_op op) {
    return pat_with_timeout(op, BRIEF_MS);
}

TEST(a_late_reply_never_reaches_the_next_caller) {
    RUN_OK(client, pat_ping());
    proxy_hold(wire);
    redisReply *late;
    expect_timeout(briefly(command(PAT_READS, "ECHO first", &late)), PAT_EUNAVAILABLE);
    proxy_release(wire);
    expect_echo(client, "second");
    EXPECT(!late);
}

TEST(a_late_verdict_is_not_written) {
    RUN_OK(client, spend("ann", NULL));
    proxy_hold(wire);
    pat_verdict late, next;
    expect_timeout(briefly(spend("ann", &late)), PAT_EINDOUBT);
    WAIT_UNTIL(spent("ann") == 2);
    proxy_release(wire);
    RUN_OK(client, spend("bob", &next));
    EXPECT_INT(next.remaining, LIMIT - 1);
    EXPECT_ZEROED(late);
}

TEST(a_dropped_reply_leaves_a_check_in_doubt_and_charged_once) {
    RUN_OK(client, spend("warm", NULL));
    proxy_inject(wire, (proxy_fault){DROP_REPLY, .command = "EVALSHA"});
    pat_verdict verdict;
    RUN_FAILS(client, spend("ann", &verdict), PAT_EINDOUBT);
    EXPECT_ZEROED(verdict);
    RUN_OK(client, pat_ping());
    EXPECT_INT(spent("ann"), 1);
}

TEST(a_write_lost_on_the_way_is_not_resent) {
    proxy_inject(wire, (proxy_fault){DROP_COMMAND, .command = "INCR"});
    RUN_FAILS(client, bump(), PAT_EINDOUBT);
    RUN_OK(client, pat_ping());
    EXPECT_INT(bumps(), 0);
}

TEST(reads_and_repeatable_writes_are_resent, .rows = 2) {
    proxy_inject(wire, (proxy_fault){DROP_REPLY, .command = "DEL", .times = 2});
    RUN_OK(client, command(row ? PAT_REPEATABLE : PAT_READS, "DEL key", NULL));
    EXPECT_INT(server_calls(redis, "del"), 3);
    EXPECT_INT(client_stats().retries, 2);
}

static void lose_then_refuse(size_t index, void *arg) {
    (void)index, (void)arg;
    WAIT_UNTIL(server_calls(redis, "set") == 1);
    server_set_full(redis, true);
    proxy_cut(wire);
    proxy_release(wire);
}

TEST(a_refused_resend_does_not_hide_the_first_attempt) {
    proxy_inject(wire, (proxy_fault){HOLD_REPLY, .command = "SET"});
    thread_group *saboteur = threads_start(1, lose_then_refuse, NULL);
    RUN_FAILS(client, command(PAT_REPEATABLE, "SET key value", NULL), PAT_EINDOUBT);
    threads_join(saboteur);
}

TEST(half_a_reply_is_no_reply) {
    proxy_inject(wire, (proxy_fault){REPLACE_REPLY, "INCR", .bytes = S(":1"), .then_cut = true});
    RUN_FAILS(client, bump(), PAT_EINDOUBT);
    expect_echo(client, "afresh");
}

TEST(a_restart_while_idle_goes_unnoticed, .rows = 2) {
    use_url(row ? text("unix://%s", redis->socket_path) : redis->url);
    RUN_OK(client, spend("ann", NULL));
    server_kill(redis);
    server_restart(redis);
    RUN_OK(client, spend("ann", NULL));
    EXPECT_INT(spent("ann"), 1);
}

static void call_once(size_t index, void *arg) {
    (void)index, (void)arg;
    RUN_OK(client, bump());
}

TEST(unsent_work_waits_for_the_server, .threaded = true) {
    server_stop(redis);
    thread_group *callers = threads_start(3, call_once, NULL);
    WAIT_UNTIL(proxy_count(wire).connections >= 2);
    server_restart(redis);
    threads_join(callers);
    EXPECT_INT(bumps(), 3);
}

static const char *const passing_refusals[] = {
    "-LOADING Redis is loading the dataset in memory\r\n",
    "-BUSY Redis is busy running a script.\r\n",
    "-MASTERDOWN Link with MASTER is down\r\n",
};

TEST(a_write_refused_for_now_is_retried, .rows = COUNT_OF(passing_refusals)) {
    pat_str refusal = pat_cstr(passing_refusals[row]);
    proxy_inject(wire, (proxy_fault){ANSWER_INSTEAD, "INCR", .times = 2, .bytes = refusal});
    RUN_OK(client, bump());
    proxy_inject(wire, (proxy_fault){ANSWER_INSTEAD, "INCR", .times = 100000, .bytes = refusal});
    pat_error err;
    pat_status status = pat_run(client, briefly(bump()), &err);
    /* The deadline may fall while a retry is on its way. */
    EXPECT(status == PAT_EUNAVAILABLE || status == PAT_EINDOUBT);
    EXPECT_BETWEEN(proxy_count(wire).faults, 3, 50);
    EXPECT_INT(bumps(), 1);
}

TEST(an_absent_server_is_named, .rows = 2) {
    const char *address = row ? redis->socket_path : redis->address;
    server_stop(redis);
    use_options((pat_client_options){
        .url = text("%s://:secret@%s", row ? "unix" : "redis", address), .timeout_ms = BRIEF_MS});
    pat_error err = expect_timeout(bump(), PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, address);
    EXPECT_MENTIONS(err, row ? "o such file" : "refused");
    EXPECT_HIDES(err, "secret");
}

TEST(an_outage_fails_fast_and_ends_by_itself, .rows = 2) {
    enum { CALLS = 100 };
    use_options((pat_client_options){.timeout_ms = BRIEF_MS});
    if (row)
        proxy_blackhole(wire, true);
    else
        server_stop(redis);
    expect_timeout(bump(), PAT_EUNAVAILABLE);

    int64_t began_ms = now_ms();
    for (int i = 0; i < CALLS; i++)
        RUN_FAILS(client, bump(), PAT_EUNAVAILABLE);
    EXPECT_BETWEEN(now_ms() - began_ms, 0, CALLS * BRIEF_MS / 4);
    EXPECT_BETWEEN(proxy_count(wire).connections, 1, CALLS / 2);

    proxy_blackhole(wire, false);
    server_restart(redis);
    WAIT_UNTIL(pat_run(client, pat_ping(), NULL) == PAT_OK);
    EXPECT_INT(bumps(), 0);
}

/* As when a firewall forgets the connection: nothing says that it is dead. */
TEST(a_silent_connection_is_replaced) {
    use_options((pat_client_options){.timeout_ms = BRIEF_MS});
    WAIT_UNTIL(pat_run(client, pat_ping(), NULL) == PAT_OK);
    int64_t connections = proxy_count(wire).connections;
    proxy_blackhole(wire, true);
    WAIT_UNTIL(pat_run(client, pat_ping(), NULL) && proxy_count(wire).connections > connections);
}

TEST(a_timeout_may_be_lengthened_or_turned_off) {
    use_options((pat_client_options){.timeout_ms = BRIEF_MS});
    WAIT_UNTIL(pat_run(client, pat_ping(), NULL) == PAT_OK);
    proxy_delay(wire, BRIEF_MS * 3 / 2);
    RUN_OK(client, pat_with_timeout(bump(), PAT_OFF));
    RUN_FAILS(client, pat_with_timeout(bump(), -2), PAT_EINVAL);
    expect_timeout(pat_with_timeout(bump(), 0), PAT_EINDOUBT);
}

TEST(a_full_server_refuses_writes_and_serves_the_rest) {
    RUN_OK(client, spend("ann", NULL));
    server_set_full(redis, true);
    pat_op ops[] = {spend("ann", NULL), spend("bob", NULL), bump(), pat_ping()};
    pat_error errs[COUNT_OF(ops)];
    EXPECT_STATUS(pat_run_all(client, ops, COUNT_OF(ops), errs), PAT_EPARTIAL);
    for (size_t i = 0; i < 3; i++)
        EXPECT_OUTCOME(errs[i], PAT_EFULL);
    server_set_full(redis, false);
    EXPECT_INT(spent("ann") + spent("bob") + bumps(), 1);
}
