/* Calls that are sent together get what they would have got one by one. */
#include "rig.h"

DEPLOYMENT_FIXTURE(NULL, free_handles)

enum { ROUNDS = 60, MAX_CALLS = 24, SUBJECTS = 6, KEPT = 16 };

typedef enum { ACQUIRE, EXTEND, RELEASE } action;

typedef struct {
    pat_lease lease;
    pat_str subject;
} grant;

/* One of two sets of subjects that get the same calls. */
typedef struct {
    const char *name;
    grant kept[KEPT], results[MAX_CALLS];
    pat_error errors[MAX_CALLS];
} side;

static const pat_locks *locks;
static const pat_semaphore *semaphore;

/* The result of each action is the held flag of the lease. */
static pat_op build(action wanted, grant *with) {
    pat_lease *const lease = &with->lease;
    switch (wanted) {
    case ACQUIRE:
        return locks ? lock_acquire(locks, with->subject, 0, lease)
                     : semaphore_acquire(semaphore, with->subject, 0, lease);
    case EXTEND:
        return locks ? lock_extend(locks, with->subject, lease)
                     : semaphore_extend(semaphore, with->subject, lease);
    default:
        return locks ? lock_release(locks, with->subject, lease, &lease->held)
                     : semaphore_release(semaphore, with->subject, lease, &lease->held);
    }
}

static pat_str subject_of(const side *self, int64_t number) {
    return pat_cstr(text("%s %d", self->name, (int)number));
}

/* Makes the key of subject 0 a list, so that its calls fail. */
static void spoil_first_subject(const side *self) {
    grant first = {.subject = subject_of(self, 0)};
    RUN_OK(db, build(ACQUIRE, &first));
    const key_list keys = db_keys("app:");
    for (size_t i = 0; i < keys.count; i++)
        if (strstr(keys.keys[i].ptr, first.subject.ptr)) {
            server_do(db_owner(keys.keys[i]), "DEL %s", keys.keys[i].ptr);
            server_do(db_owner(keys.keys[i]), "RPUSH %s x", keys.keys[i].ptr);
        }
}

TEST(a_pipeline_equals_its_calls_one_by_one, .rows = 4) {
    static side sides[] = {{.name = "alone"}, {.name = "fused"}};
    rng r = rng_new((uint64_t)row);
    size_t grants = 0;
    locks = row % 2 ? NULL : locks_of(HOUR_MS);
    semaphore = semaphore_of(2, HOUR_MS);
    for (size_t s = 0; s < 2; s++) {
        spoil_first_subject(&sides[s]);
        for (int i = 0; i < KEPT; i++)
            sides[s].kept[i] = (grant){.subject = subject_of(&sides[s], i % SUBJECTS)};
    }
    for (int round = 0; round < ROUNDS; round++) {
        const size_t count = (size_t)rng_between(&r, 2, MAX_CALLS);
        action actions[MAX_CALLS];
        pat_op ops[MAX_CALLS];
        for (size_t i = 0; i < count; i++) {
            const int64_t kept = rng_between(&r, 0, KEPT - 1),
                          subject = rng_between(&r, 0, SUBJECTS - 1);
            const bool knows_fence = rng_chance(&r, 80);
            actions[i] = (action)(rng_chance(&r, 85) ? round % 3 : rng_between(&r, 0, 2));
            for (size_t s = 0; s < 2; s++) {
                grant *const with = &sides[s].results[i];
                *with = sides[s].kept[kept];
                with->lease.fence *= knows_fence;
                if (actions[i] == ACQUIRE)
                    with->subject = subject_of(&sides[s], subject);
            }
            (void)!pat_run(db, build(actions[i], &sides[0].results[i]), &sides[0].errors[i]);
            ops[i] = build(actions[i], &sides[1].results[i]);
        }
        (void)!pat_run_all(db, ops, count, sides[1].errors);
        for (size_t i = 0; i < count; i++) {
            EXPECT_STATUS(sides[1].errors[i].status, sides[0].errors[i].status);
            EXPECT_INT(sides[1].results[i].lease.held, sides[0].results[i].lease.held);
            if (actions[i] != ACQUIRE || !sides[0].results[i].lease.held)
                continue;
            for (size_t s = 0; s < 2; s++)
                sides[s].kept[grants % KEPT] = sides[s].results[i];
            grants++;
        }
    }
    EXPECT(grants > KEPT);
}

TEST(a_counter_that_is_ahead_raises_the_fences_of_a_batch) {
    const pat_str names[] = {S("first"), S("door"), S("last")};
    pat_lease leases[COUNT_OF(names)];
    pat_op ops[COUNT_OF(names)];
    locks = locks_of(0);
    const pat_lease before = acquire(db, locks, 0);
    EXPECT(release(db, locks, &before));
    const pat_str counter = db_only_key("");
    server_do(db_owner(counter), "SET %s 8000000000000000", counter.ptr);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ops[i] = lock_acquire(locks, names[i], 0, &leases[i]);
    RUN_ALL_OK(db, ops, COUNT_OF(ops));
    EXPECT(leases[0].fence > before.fence && leases[2].fence > before.fence);
    EXPECT_INT(leases[1].fence, 8000000000000001);
    EXPECT(release(db, locks, &leases[1]) && acquire(db, locks, 0).fence > leases[1].fence);
}
