#include "family.h"

#include <inttypes.h>

enum { LEASED = 24 };

static pat_queue *handles[2];
static const char *receipts[LEASED];

/* No lease or delay ends during a run. The second handle lets a job die at its first failure. */
static void open_handles(void) {
    for (int i = 0; i < 2; i++) {
        const pat_queue_options options = {.name = "timed-mail",
                                           .lease_ms = HOUR_MS,
                                           .backoff_ms = HOUR_MS,
                                           .max_attempts = i,
                                           .max_dead = i ? 5 : 0};
        handles[i] = MUST_MAKE(pat_queue_new, &options);
    }
}

static void close_handles(void) {
    pat_queue_free(handles[0]);
    pat_queue_free(handles[1]);
}

static pat_str id_at(int64_t index) {
    static const char *ids[2 * LEASED];
    if (!ids[index])
        ids[index] = text("job%" PRId64, index);
    return pat_cstr(ids[index]);
}

static void fill(void) {
    pat_op pushes[LEASED];
    pat_jobs jobs;
    for (int64_t i = 0; i < LEASED; i++)
        pushes[i] = queue_push(handles[0], S("work"), &(pat_push_options){.id = id_at(i)}, NULL);
    RUN_ALL_OK(db, pushes, LEASED);
    RUN_OK(db, queue_reserve(handles[0], LEASED, 0, &jobs));
    EXPECT_INT(jobs.count, LEASED);
    for (size_t i = 0; i < LEASED; i++)
        receipts[i] = text("%s", jobs.jobs[i].receipt.ptr);
    pat_jobs_clear(&jobs);
}

static void as_pushed(void *result, record *out) {
    const pat_pushed *const it = result;
    note(out, "added %d, %s", it->added, it->id);
}

static void as_jobs(void *result, record *out) {
    pat_jobs *const it = result;
    note(out, "%zu of %" PRId64 ":", it->count, it->total);
    for (const pat_job *job = it->jobs; it->count > 0 && job < it->jobs + it->count; job++)
        note(out, " %s %s %d %d %s,", job->id.ptr, job->payload.ptr, job->attempt, job->priority,
             job->reason.ptr ? job->reason.ptr : "");
    pat_jobs_clear(it);
}

static void as_counts(void *result, record *out) {
    const pat_queue_counts *const it = result;
    note(out, "%" PRId64 " ready, %" PRId64 " delayed, %" PRId64 " leased, %" PRId64 " dead",
         it->ready, it->delayed, it->leased, it->dead);
}

static pat_op draw(rng *random, call *self) {
    const pat_queue *const queue = handles[rng_chance(random, 20)];
    const pat_str receipt = pat_cstr(PICK(random, receipts)), word = any_member(random);
    const pat_str id = id_at(rng_between(random, 0, 2 * LEASED - 1));
    const int64_t delay_ms = rng_chance(random, 15) ? HOUR_MS : 0;
    const pat_push_options push = {
        .id = id, .delay_ms = delay_ms, .priority = rng_chance(random, 25)};
    switch (rng_between(random, 0, 19)) {
    case 0:
    case 1:
        return CALL(self, bool, as_flag, queue_ack(queue, receipt, out));
    case 2:
        return CALL(self, bool, as_flag, queue_fail(queue, receipt, word, out));
    case 3:
        return CALL(self, bool, as_flag, queue_reject(queue, receipt, word, out));
    case 4:
    case 5:
        return CALL(self, bool, as_flag, queue_extend(queue, receipt, out));
    case 6:
        return CALL(self, bool, as_flag, queue_give_back(queue, receipt, delay_ms, out));
    case 7:
    case 8:
        return CALL(self, bool, as_flag, queue_cancel(queue, id, out));
    case 9:
        return CALL(self, bool, as_flag, queue_retry(queue, id, out));
    case 10:
        return CALL(self, pat_queue_counts, as_counts, queue_stats(queue, out));
    case 11:
    case 12:
        return CALL(self, pat_jobs, as_jobs, queue_reserve(queue, 2, 0, out));
    default:
        return CALL(self, pat_pushed, as_pushed, queue_push(queue, word, &push, out));
    }
}

static pat_op probe(size_t index, call *self) {
    switch (index) {
    case 0:
        return CALL(self, pat_queue_counts, as_counts, queue_stats(handles[0], out));
    case 1:
        return CALL(self, pat_jobs, as_jobs, queue_list_dead(handles[0], 0, 100, out));
    case 2:
        return CALL(self, pat_jobs, as_jobs, queue_reserve(handles[0], 100, 0, out));
    default:
        return (pat_op){0};
    }
}

const family queues = {"queues", open_handles, close_handles, fill, draw, probe};
