#include "rig.h"

FIXTURE(own_server_setup, own_server_teardown)

TEST(a_lost_reply_is_the_same_grant) {
    const pat_locks *locks = locks_of(0);
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "EVALSHA"});
    const pat_lease lease = acquire(proxied, locks, 0);
    EXPECT(lease.held && proxy_count(wire).faults == 1);
    EXPECT(server_calls(redis, "set") == 2 && server_calls(redis, "mset") == 1); /* One fence. */
    EXPECT_INT(server_integer(redis, "EVAL %s 0",
                              "return redis.call('GET', redis.call('KEYS', 'app:fence*')[1])"),
               lease.fence);
    EXPECT(release(proxied, locks, &lease) && acquire(direct, locks, 0).held);
}

TEST(a_lost_reply_takes_one_permit) {
    const pat_semaphore *one = semaphore_of(1, 0);
    pat_lease lease;
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "EVALSHA"});
    RUN_OK(proxied, semaphore_acquire(one, S("ada"), 0, &lease));
    EXPECT(lease.held && proxy_count(wire).faults == 1);
}

TEST(an_acquire_in_doubt_can_be_released) {
    const pat_locks *locks = locks_of(0);
    pat_lease lease;
    RUN_OK(proxied, pat_ping());
    proxy_hold(wire);
    RUN_FAILS(proxied, pat_with_timeout(lock_acquire(locks, S("door"), 0, &lease), 200),
              PAT_EINDOUBT);
    WAIT_UNTIL(server_calls(redis, "set") > 0);
    EXPECT(!lease.held && lease.fence == 0 && release(direct, locks, &lease));
}

TEST(a_grant_that_comes_too_late_is_not_held) {
    proxy_delay(wire, 40);
    const pat_lease lease = acquire(proxied, locks_of(20), 0);
    EXPECT_ZEROED(lease);
}

TEST(a_failed_extend_leaves_what_remains) {
    const pat_locks *locks = locks_of(MINUTE_MS);
    const pat_lease before = acquire(direct, locks, 0);
    pat_lease lease = before;
    server_kill(redis);
    RUN_FAILS(proxied, pat_with_timeout(lock_extend(locks, S("door"), &lease), 50),
              PAT_EUNAVAILABLE);
    EXPECT(lease.held && lease.valid_ms <= before.valid_ms - 50 && lease.fence == before.fence);
}

static pat_client *limited;
static const pat_locks *shared;
static pat_lease held;

static void release_when_awaited(size_t index, void *arg) {
    (void)index, (void)arg;
    WAIT_UNTIL(server_calls(redis, "pttl") >= 2);
    EXPECT(release(limited, shared, &held));
}

TEST(a_user_without_channels_still_gets_its_turn, .threaded = true) {
    server_do(redis, "ACL SETUSER app on >secret ~app:* resetchannels +@all -@dangerous");
    limited = MUST_MAKE(pat_client_new, &(pat_client_options){.url = redis->url,
                                                              .timeout_ms = PATIENCE_MS,
                                                              .username = "app",
                                                              .password = "secret"});
    held = acquire(limited, shared = locks_of(HOUR_MS), 0);
    thread_group *holder = threads_start(1, release_when_awaited, NULL);
    EXPECT(acquire(limited, shared, PATIENCE_MS).held);
    threads_join(holder);
    pat_client_free(limited);
}

TEST(a_forbidden_command_leaves_no_lock_or_permit, .rows = 4) {
    const size_t count = row / 2 ? 3 : 1;
    const pat_locks *locks = locks_of(0);
    const pat_semaphore *semaphore = semaphore_of(1, 0);
    pat_op ops[3];
    server_do(redis, "ACL SETUSER app on >secret ~app:* +@all -mset -pexpireat");
    limited = MUST_MAKE(pat_client_new, &(pat_client_options){.url = redis->url,
                                                              .timeout_ms = PATIENCE_MS,
                                                              .username = "app",
                                                              .password = "secret"});
    for (size_t i = 0; i < count; i++) {
        const pat_str subject = pat_cstr(text("%d", (int)i));
        ops[i] = row % 2 ? lock_acquire(locks, subject, 0, NULL)
                         : semaphore_acquire(semaphore, subject, 0, NULL);
    }
    EXPECT_STATUS(pat_run_all(limited, ops, count, NULL), PAT_EAUTH);
    EXPECT_INT(server_integer(redis, "DBSIZE"), 0);
    pat_client_free(limited);
}

TEST(without_del_only_the_releases_of_held_locks_fail) {
    const pat_locks *locks = locks_of(HOUR_MS);
    const pat_str names[] = {S("free"), S("first"), S("also free"), S("second")};
    pat_lease leases[COUNT_OF(names)] = {0};
    pat_op ops[COUNT_OF(names)];
    pat_error errors[COUNT_OF(names)];
    server_do(redis, "ACL SETUSER app on >secret ~app:* +@all -del");
    limited = MUST_MAKE(pat_client_new, &(pat_client_options){.url = redis->url,
                                                              .timeout_ms = PATIENCE_MS,
                                                              .username = "app",
                                                              .password = "secret"});
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (i % 2)
            RUN_OK(limited, lock_acquire(locks, names[i], 0, &leases[i]));
        ops[i] = lock_release(locks, names[i], &leases[i], NULL);
    }
    EXPECT_STATUS(pat_run_all(limited, ops, COUNT_OF(ops), errors), PAT_EPARTIAL);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        EXPECT_STATUS(errors[i].status, i % 2 ? PAT_EAUTH : PAT_OK);
        RUN_OK(limited, lock_extend(locks, names[i], &leases[i]));
        EXPECT_INT(leases[i].held, i % 2);
    }
    pat_client_free(limited);
}
