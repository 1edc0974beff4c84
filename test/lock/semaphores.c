#include "rig.h"

DEPLOYMENT_FIXTURE(NULL, free_handles)

static pat_lease take(const pat_semaphore *semaphore, int64_t wait_ms) {
    pat_lease lease;
    RUN_OK(db, semaphore_acquire(semaphore, S("ada"), wait_ms, &lease));
    return lease;
}

static bool give_back(const pat_semaphore *semaphore, const pat_lease *lease) {
    bool was_held;
    RUN_OK(db, semaphore_release(semaphore, S("ada"), lease, &was_held));
    return was_held;
}

static int64_t in_use(const pat_semaphore *semaphore) {
    int64_t held;
    RUN_OK(db, semaphore_count(semaphore, S("ada"), &held));
    return held;
}

TEST(there_are_so_many_permits_for_each_subject) {
    const pat_semaphore *two = semaphore_of(2, 0);
    const pat_lease a = take(two, 0), b = take(two, 0), refused = take(two, 0);
    pat_lease other;
    RUN_OK(db, semaphore_acquire(two, S("bob"), 0, &other));
    EXPECT(a.held && b.held && !refused.held && other.held && in_use(two) == 2);
    EXPECT(give_back(two, &a) && !give_back(two, &a) && !give_back(two, &refused));
    EXPECT(!take(semaphore_of(1, 0), 0).held && take(two, 0).held);
}

TEST(a_crashed_holders_permit_comes_back) {
    const pat_semaphore *two = semaphore_of(2, HOUR_MS);
    take(two, 0);
    pat_lease crashed = take(semaphore_of(2, 200), PATIENCE_MS);
    EXPECT(db_ttl_ms(db_only_key("")) > MINUTE_MS);
    EXPECT(take(two, PATIENCE_MS).held && pat_lease_left_ms(&crashed) == 0);
    RUN_OK(db, semaphore_extend(two, S("ada"), &crashed));
    EXPECT(!crashed.held && !give_back(two, &crashed) && in_use(two) == 2);
    const pat_str key = db_only_key("");
    EXPECT_INT(server_integer(db_owner(key), "ZCARD %s", key.ptr), 2);
}

TEST(the_key_lasts_as_long_as_the_last_lease) {
    pat_lease lease = take(semaphore_of(1, MINUTE_MS), 0);
    EXPECT_BETWEEN(db_ttl_ms(db_only_key("")), 1, MINUTE_MS);
    db_set_full(true);
    RUN_OK(db, semaphore_extend(semaphore_of(1, HOUR_MS), S("ada"), &lease));
    EXPECT(lease.valid_ms > MINUTE_MS && db_ttl_ms(db_only_key("")) > lease.valid_ms);
    EXPECT(give_back(semaphore_of(1, 0), &lease) && db_keys("").count == 0);
}

enum { PERMITS = 3 };
static const pat_semaphore *shared;
static _Atomic int inside;

static void take_turns(size_t index, void *arg) {
    (void)index, (void)arg;
    for (int turn = 0; turn < 40; turn++) {
        const pat_lease lease = take(shared, PATIENCE_MS);
        EXPECT(lease.held && ++inside <= PERMITS);
        RUN_OK(db, pat_ping());
        inside--;
        EXPECT(give_back(shared, &lease));
    }
}

TEST(waiters_never_exceed_the_permits, .threaded = true) {
    shared = semaphore_of(PERMITS, HOUR_MS);
    threads_join(threads_start(8, take_turns, NULL));
    EXPECT_INT(in_use(shared), 0);
}
