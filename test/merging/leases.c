/* Locks and permits. */
#include "family.h"

static pat_locks *lock_handles[2];
static pat_semaphore *semaphores[2];
static pat_lease held_locks[SUBJECTS], held_permits[SUBJECTS][2];

static void as_lease(void *result, record *out) {
    const pat_lease *const it = result;
    note(out, "held %d, has a fence %d", it->held, it->fence > 0);
    note_time(out, it->valid_ms);
}

static pat_lease *copy(pat_lease *to, const pat_lease *from) {
    *to = *from;
    return to;
}

static void open_locks(void) {
    for (int i = 0; i < 2; i++)
        lock_handles[i] = MUST_MAKE(
            pat_locks_new, &(pat_locks_options){.name = "timed-lock", .lease_ms = HOUR_MS << i});
}

static void close_locks(void) {
    pat_locks_free(lock_handles[0]);
    pat_locks_free(lock_handles[1]);
}

static void fill_locks(void) {
    for (size_t i = 0; i < SUBJECTS; i++)
        RUN_OK(db, lock_acquire(lock_handles[0], subject_at(i), 0, &held_locks[i]));
}

/* The lease is sometimes that of another resource. */
static pat_op draw_lock(rng *random, call *self) {
    const pat_locks *const handle = PICK(random, lock_handles);
    const size_t index = (size_t)rng_between(random, 0, SUBJECTS - 1);
    const pat_str resource = subject_at(index);
    const pat_lease *const lease = &held_locks[rng_chance(random, 70) ? 0 : index];
    switch (rng_between(random, 0, 5)) {
    case 0:
        return CALL(self, bool, as_flag, lock_release(handle, resource, lease, out));
    case 1:
    case 2:
        return CALL(self, pat_lease, as_lease, lock_extend(handle, resource, copy(out, lease)));
    default:
        return CALL(self, pat_lease, as_lease, lock_acquire(handle, resource, 0, out));
    }
}

static pat_op probe_locks(size_t index, call *self) {
    if (index == SUBJECTS)
        return (pat_op){0};
    return CALL(self, bool, as_flag,
                lock_release(lock_handles[0], subject_at(index), &held_locks[index], out));
}

const family locks = {"locks", open_locks, close_locks, fill_locks, draw_lock, probe_locks};

static void open_permits(void) {
    for (int i = 0; i < 2; i++) {
        const pat_semaphore_options options = {
            .name = "timed-pool", .permits = 6 << i, .lease_ms = HOUR_MS << i};
        semaphores[i] = MUST_MAKE(pat_semaphore_new, &options);
    }
}

static void close_permits(void) {
    pat_semaphore_free(semaphores[0]);
    pat_semaphore_free(semaphores[1]);
}

static void fill_permits(void) {
    for (size_t i = 0; i < SUBJECTS; i++)
        for (size_t j = 0; j < 2; j++)
            RUN_OK(db, semaphore_acquire(semaphores[0], subject_at(i), 0, &held_permits[i][j]));
}

static pat_op draw_permit(rng *random, call *self) {
    const pat_semaphore *const pool = PICK(random, semaphores);
    const size_t index = (size_t)rng_between(random, 0, SUBJECTS - 1);
    const pat_str subject = subject_at(index);
    const pat_lease *const lease = &PICK(random, held_permits[index]);
    switch (rng_between(random, 0, 9)) {
    case 0:
        return CALL(self, bool, as_flag, semaphore_release(pool, subject, lease, out));
    case 1:
    case 2:
        return CALL(self, int64_t, as_number, semaphore_count(pool, subject, out));
    case 3:
    case 4:
    case 5:
        return CALL(self, pat_lease, as_lease, semaphore_extend(pool, subject, copy(out, lease)));
    default:
        return CALL(self, pat_lease, as_lease, semaphore_acquire(pool, subject, 0, out));
    }
}

static pat_op probe_permits(size_t index, call *self) {
    if (index == SUBJECTS)
        return (pat_op){0};
    return CALL(self, int64_t, as_number, semaphore_count(semaphores[0], subject_at(index), out));
}

const family permits = {"permits",    open_permits, close_permits,
                        fill_permits, draw_permit,  probe_permits};
