/* Locks and semaphores while keys disappear, options change and callers crowd on one subject. */
#include "rig.h"

DEPLOYMENT_FIXTURE(NULL, free_handles)

/* A lock or a permit. */
typedef struct {
    const pat_locks *locks;
    const pat_semaphore *semaphore;
} door;

static door door_of(bool is_permit, int64_t lease_ms) {
    return is_permit ? (door){.semaphore = semaphore_of(1, lease_ms)}
                     : (door){.locks = locks_of(lease_ms)};
}

static pat_op take_op(door d, int64_t wait_ms, pat_lease *out) {
    return d.locks ? pat_lock_acquire(d.locks, S("door"), wait_ms, out)
                   : pat_semaphore_acquire(d.semaphore, S("door"), wait_ms, out);
}

static pat_op release_op(door d, const pat_lease *lease, bool *was_held) {
    return d.locks ? pat_lock_release(d.locks, S("door"), lease, was_held)
                   : pat_semaphore_release(d.semaphore, S("door"), lease, was_held);
}

static pat_lease take(door d, int64_t wait_ms) {
    pat_lease lease;
    RUN_OK(db, take_op(d, wait_ms, &lease));
    return lease;
}

static bool extend(door d, pat_lease *lease) {
    RUN_OK(db, d.locks ? pat_lock_extend(d.locks, S("door"), lease)
                       : pat_semaphore_extend(d.semaphore, S("door"), lease));
    return lease->held;
}

static pat_str key_of(door d) {
    return db_only_key(d.locks ? "app:lock" : "app:permits");
}

static void delete_key(pat_str key) {
    server_do(db_owner(key), "DEL %b", key.ptr, key.len);
}

static void wait_for(size_t index, void *arg) {
    (void)index;
    EXPECT(take(*(door *)arg, HOUR_MS).held);
}

static int64_t refusals(void) {
    return db_calls("pttl") + db_calls("zrange");
}

/* It asks once, subscribes, and asks again. */
static thread_group *start_waiter(door *d) {
    thread_group *waiter = threads_start(1, wait_for, d);
    WAIT_UNTIL(db_calls("ssubscribe") > 0 && refusals() >= 2);
    return waiter;
}

enum { RELEASES, RELEASES_FUSED, EXTENDS, RELEASES_BEFORE_A_NEWCOMER, ENDINGS };

TEST(the_holder_of_a_lost_key_is_told_and_wakes_the_waiter, .rows = 2 * ENDINGS, .threaded = true) {
    const int ending = row / 2;
    door d = door_of(row % 2, HOUR_MS);
    pat_lease lease = take(d, 0), newcomer = {0};
    bool was_held[2] = {0};
    thread_group *waiter = start_waiter(&d);
    delete_key(key_of(d));
    if (ending == RELEASES_BEFORE_A_NEWCOMER)
        newcomer = take(d, 0);
    if (ending == EXTENDS) {
        EXPECT(!extend(d, &lease));
    } else {
        pat_op ops[2];
        const size_t count = ending == RELEASES_FUSED ? 2 : 1;
        for (size_t i = 0; i < count; i++)
            ops[i] = release_op(d, &lease, &was_held[i]);
        RUN_ALL_OK(db, ops, count);
        EXPECT(!was_held[0] && !was_held[1]);
    }
    if (newcomer.held)
        RUN_OK(db, release_op(d, &newcomer, NULL));
    threads_join(waiter);
}

TEST(a_lost_counter_neither_frees_the_lock_nor_lowers_its_fence, .threaded = true) {
    door d = door_of(false, HOUR_MS);
    pat_lease lease = take(d, 0);
    thread_group *waiter = start_waiter(&d);
    delete_key(db_only_key("app:fence"));
    EXPECT(extend(d, &lease) && !take(d, 0).held && release(db, d.locks, &lease));
    threads_join(waiter);
    const pat_str counter = db_only_key("app:fence");
    EXPECT(server_integer(db_owner(counter), "GET %s", counter.ptr) > lease.fence);
}

TEST(a_changed_lease_ms_promises_no_more_than_the_server_keeps, .rows = 2) {
    const door shorter = door_of(row, MINUTE_MS), longer = door_of(row, HOUR_MS);
    pat_lease lease = take(shorter, 0);
    EXPECT(extend(longer, &lease) && lease.valid_ms > HOUR_MS / 2);
    EXPECT(extend(shorter, &lease) && lease.valid_ms < MINUTE_MS);
    EXPECT(db_ttl_ms(key_of(shorter)) > HOUR_MS / 2); /* A copy of the lease may rely on that. */
}

TEST(a_keeper_with_a_far_longer_lease_ms_keeps_the_lease, .rows = 2, .threaded = true) {
    const door longer = door_of(row, HOUR_MS);
    const pat_lease lease = take(door_of(row, MINUTE_MS), 0);
    const pat_keeper_options options = {.locks = longer.locks,
                                        .semaphore = longer.semaphore,
                                        .resource = S("door"),
                                        .lease = &lease};
    pat_keeper *keeper = MUST_MAKE(pat_keeper_start_thread, db, &options);
    WAIT_UNTIL(db_ttl_ms(key_of(longer)) > HOUR_MS / 2);
    EXPECT(pat_keeper_held(keeper));
    pat_keeper_stop(keeper);
}

TEST(fewer_permits_keep_the_holders_and_admit_once_enough_have_left, .threaded = true) {
    door one = door_of(true, HOUR_MS), three = {.semaphore = semaphore_of(3, HOUR_MS)};
    pat_lease leases[] = {take(one, 0), take(three, 0), take(three, 0)};
    thread_group *waiter = start_waiter(&one);
    EXPECT(!take(three, 0).held);
    for (size_t i = 0; i < COUNT_OF(leases); i++) {
        EXPECT(extend(one, &leases[i]) && !take(one, 0).held);
        RUN_OK(db, release_op(one, &leases[i], NULL));
    }
    threads_join(waiter);
}

static int64_t commands_run(door d) {
    return server_info(db_owner(key_of(d)), "total_commands_processed");
}

TEST(a_burst_on_one_subject_takes_a_few_commands_each, .rows = 2) {
    enum { CALLERS = 5000 };
    static pat_op ops[CALLERS];
    static pat_lease leases[CALLERS];
    const door d =
        row ? (door){.semaphore = semaphore_of(CALLERS / 2, HOUR_MS)} : door_of(false, HOUR_MS);
    size_t granted = take(d, 0).held;
    const int64_t before = commands_run(d);
    for (size_t i = 0; i < CALLERS; i++)
        ops[i] = take_op(d, 0, &leases[i]);
    RUN_ALL_OK(db, ops, CALLERS);
    for (size_t i = 0; i < CALLERS; i++)
        granted += leases[i].held;
    EXPECT_INT(granted, row ? CALLERS / 2 : 1);
    EXPECT_BETWEEN(commands_run(d) - before, 1, 6 * CALLERS);
}
