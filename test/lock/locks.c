#include "rig.h"

#include <signal.h>

DEPLOYMENT_FIXTURE(NULL, free_handles)

static pat_str door_key(void) {
    return db_only_key("app:lock");
}

TEST(a_lock_has_one_holder_until_it_is_released) {
    const pat_locks *locks = locks_of(0);
    const pat_lease first = acquire(db, locks, 0), refused = acquire(db, locks, 0);
    EXPECT(first.held && first.fence > 0 && strlen(first.owner) >= 22);
    EXPECT_BETWEEN(first.valid_ms, 10000, 29698);
    EXPECT_BETWEEN(pat_lease_left_ms(&first), 1, first.valid_ms);
    EXPECT_ZEROED(refused);
    EXPECT(!release(db, locks, &refused) && release(db, locks, &first));
    EXPECT(!release(db, locks, &first));
    const pat_lease second = acquire(db, locks, 0);
    EXPECT(second.fence > first.fence && strcmp(first.owner, second.owner) != 0);
}

TEST(a_holder_whose_lease_ended_cannot_touch_the_next) {
    const pat_locks *locks = locks_of(0);
    pat_lease a = acquire(db, locks_of(200), PATIENCE_MS);
    const pat_lease b = acquire(db, locks, PATIENCE_MS), before = a;
    EXPECT(b.held && b.fence > a.fence && pat_lease_left_ms(&a) == 0);
    RUN_OK(db, lock_extend(locks, S("door"), &a));
    EXPECT(!a.held && a.valid_ms == 0 && a.fence == before.fence);
    EXPECT(strcmp(a.owner, before.owner) == 0 && !release(db, locks, &a));
    EXPECT(release(db, locks, &b));
}

TEST(extending_starts_the_lease_again) {
    pat_lease lease = acquire(db, locks_of(MINUTE_MS), 0);
    RUN_OK(db, lock_extend(locks_of(HOUR_MS), S("door"), &lease));
    EXPECT(lease.held && lease.valid_ms > MINUTE_MS && db_ttl_ms(door_key()) > lease.valid_ms);
}

TEST(fences_rise_when_the_data_is_lost_or_the_clock_is_behind) {
    const pat_locks *locks = locks_of(0);
    const pat_lease first = acquire(db, locks, 0);
    db_do("FLUSHALL");
    const pat_lease second = acquire(db, locks, 0);
    EXPECT(second.fence > first.fence && release(db, locks, &second));
    const pat_str counter = db_only_key("");
    server_do(db_owner(counter), "SET %b 8000000000000000", counter.ptr, counter.len);
    EXPECT_INT(acquire(db, locks, 0).fence, 8000000000000001);
}

TEST(no_key_stays_behind_for_a_resource) {
    enum { RESOURCES = 100000, BATCH = 2000 };
    const pat_locks *locks = locks_of(0);
    static pat_lease leases[BATCH];
    static pat_op ops[BATCH];
    static int names[BATCH];
    for (int done = 0; done < RESOURCES; done += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            names[i] = done + i;
            ops[i] = lock_acquire(locks, (pat_str){(char *)&names[i], sizeof(int)}, 0, &leases[i]);
        }
        RUN_ALL_OK(db, ops, BATCH);
        for (int i = 0; i < BATCH; i++) {
            EXPECT(leases[i].held);
            ops[i] =
                lock_release(locks, (pat_str){(char *)&names[i], sizeof(int)}, &leases[i], NULL);
        }
        RUN_ALL_OK(db, ops, BATCH);
    }
    EXPECT_BETWEEN(db_keys("").count, 1, 1024);
}

TEST(of_fused_rivals_one_wins) {
    const pat_locks *locks = locks_of(0);
    const pat_str names[] = {S("door"), S(""), S("door"), S("{door}"), S("}{\0"), S("")};
    pat_lease leases[COUNT_OF(names)];
    pat_op ops[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ops[i] = lock_acquire(locks, names[i], 0, &leases[i]);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        EXPECT_INT(leases[i].held, i != 2 && i != 5);
}

static const pat_locks *shared;
static pat_lease waited;
static pat_status wait_status;

static void wait_for_the_door(size_t index, void *arg) {
    (void)index, (void)arg;
    wait_status = pat_run(db, lock_acquire(shared, S("door"), HOUR_MS, &waited), NULL);
}

/* It asks once, subscribes, and asks again in case it missed the release. */
static thread_group *start_waiter(void) {
    const int64_t before = db_calls("pttl");
    thread_group *waiter = threads_start(1, wait_for_the_door, NULL);
    WAIT_UNTIL(db_calls("ssubscribe") > 0 && db_calls("pttl") >= before + 2);
    return waiter;
}

TEST(a_waiter_is_silent_until_the_release_wakes_it, .threaded = true) {
    const pat_lease held = acquire(db, shared = locks_of(HOUR_MS), 0);
    thread_group *waiter = start_waiter();
    sleep_ms(50);
    const int64_t calls = db_calls("evalsha");
    sleep_ms(300);
    EXPECT_INT(db_calls("evalsha"), calls);
    EXPECT(release(db, shared, &held));
    threads_join(waiter);
    EXPECT(wait_status == PAT_OK && waited.held && waited.fence > held.fence);
}

TEST(validity_counts_from_the_winning_attempt) {
    acquire(db, locks_of(1500), 0);
    const pat_lease lease = acquire(db, locks_of(1400), PATIENCE_MS);
    EXPECT(lease.held && lease.valid_ms > 0 && db_calls("pexpire") == 0);
}

TEST(a_wait_ends_unheld) {
    acquire(db, locks_of(0), 0);
    const int64_t began_ms = now_ms();
    EXPECT(!acquire(db, locks_of(0), 100).held && now_ms() - began_ms >= 100);
}

static void interrupt(int signal_number) {
    (void)signal_number;
    pat_client_interrupt(db);
}

TEST(a_signal_ends_waits_and_nothing_else, .threaded = true) {
    const pat_lease held = acquire(db, shared = locks_of(HOUR_MS), 0);
    thread_group *waiter = start_waiter();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = interrupt}, NULL);
    EXPECT_INT(raise(SIGUSR1), 0);
    threads_join(waiter);
    EXPECT_STATUS(wait_status, PAT_ECANCELED);
    RUN_FAILS(db, lock_acquire(shared, S("door"), HOUR_MS, NULL), PAT_ECANCELED);
    pat_client_resume(db);
    EXPECT(!acquire(db, shared, 20).held);
    pat_client_interrupt(db);
    EXPECT(release(db, shared, &held));
}

enum { RIVALS = 6, TURNS = 40 };
static _Atomic int64_t inside, last_fence;

static void take_turns(size_t index, void *arg) {
    (void)index, (void)arg;
    for (int turn = 0; turn < TURNS; turn++) {
        const pat_lease lease = acquire(db, shared, PATIENCE_MS);
        EXPECT(lease.held && ++inside == 1 && lease.fence > last_fence);
        last_fence = lease.fence;
        inside--;
        EXPECT(release(db, shared, &lease));
    }
}

TEST(rivals_miss_no_release, .threaded = true) {
    shared = locks_of(HOUR_MS);
    threads_join(threads_start(RIVALS, take_turns, NULL));
}

TEST(a_full_server_still_extends_and_releases) {
    const pat_locks *locks = locks_of(0);
    pat_lease lease = acquire(db, locks, 0);
    db_set_full(true);
    RUN_FAILS(db, lock_acquire(locks, S("other"), 0, NULL), PAT_EFULL);
    RUN_OK(db, lock_extend(locks, S("door"), &lease));
    EXPECT(lease.held && release(db, locks, &lease));
}

TEST(a_foreign_value_is_left_alone) {
    const pat_locks *locks = locks_of(0);
    const pat_lease lease = acquire(db, locks, 0);
    const pat_str key = door_key();
    server_do(db_owner(key), "SET %s words", key.ptr);
    RUN_FAILS(db, lock_acquire(locks, S("door"), 50, NULL), PAT_EDATA);
    EXPECT(!release(db, locks, &lease));
    EXPECT_STR(pat_cstr(server_text(db_owner(key), "GET %s", key.ptr)), S("words"));
}

TEST(bad_leases_and_waits_are_refused) {
    const int64_t leases[] = {PAT_OFF, -5, 9, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(leases); i++)
        MUST_REFUSE(pat_locks_new, &(pat_locks_options){.name = "a", .lease_ms = leases[i]});
    MUST_REFUSE(pat_semaphore_new, &(pat_semaphore_options){.name = "a"});
    const pat_locks *locks = locks_of(0);
    pat_lease junk;
    RUN_FAILS(db, lock_acquire(locks, S("door"), -1, NULL), PAT_EINVAL);
    RUN_FAILS(db, lock_acquire(locks, S("door"), INT64_MAX, NULL), PAT_EINVAL);
    RUN_FAILS(db, lock_acquire(NULL, S("door"), 0, NULL), PAT_EINVAL);
    RUN_FAILS(db, lock_extend(locks, S("door"), NULL), PAT_EINVAL);
    RUN_FAILS(db, lock_release(locks, S("door"), memset(&junk, 'x', sizeof junk), NULL),
              PAT_EINVAL);
    EXPECT_INT(db_keys("").count, 0);
}
