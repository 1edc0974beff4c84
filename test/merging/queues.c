#include "family.h"

#include <inttypes.h>

enum { LEASED = 24, BEHIND = 6 };
enum { PLAIN, STRICT, KEEPING, METERED, HANDLES };

static pat_queue *handles[HANDLES];
static const char *receipts[LEASED];

/* No lease, delay, result or window of the rate ends during a run. */
static void open_handles(void) {
    static const pat_queue_options kinds[HANDLES] = {
        [STRICT] = {.max_attempts = 1, .max_dead = 5},
        [KEEPING] = {.keep_done_ms = HOUR_MS},
        [METERED] = {.rate_limit = 7, .rate_window_ms = HOUR_MS}};
    for (int i = 0; i < HANDLES; i++) {
        pat_queue_options options = kinds[i];
        options.name = "timed-mail";
        options.lease_ms = options.backoff_ms = HOUR_MS;
        handles[i] = MUST_MAKE(pat_queue_new, &options);
    }
}

static void close_handles(void) {
    for (int i = 0; i < HANDLES; i++)
        pat_queue_free(handles[i]);
}

static pat_str id_at(int64_t index) {
    static const char *ids[2 * LEASED];
    if (!ids[index])
        ids[index] = text("job%" PRId64, index);
    return pat_cstr(ids[index]);
}

/* The first jobs that are leased have order keys, and further jobs wait behind them. */
static void fill(void) {
    pat_op pushes[LEASED + BEHIND];
    pat_jobs jobs;
    for (int64_t i = 0; i < LEASED + BEHIND; i++) {
        pat_push_options options = {.id = id_at(i)};
        if (i < SUBJECTS || i >= LEASED)
            options.order_key = subject_at((size_t)i % SUBJECTS);
        pushes[i] = queue_push(handles[PLAIN], S("work"), &options, NULL);
    }
    RUN_ALL_OK(db, pushes, COUNT_OF(pushes));
    RUN_OK(db, queue_reserve(handles[PLAIN], LEASED, 0, &jobs));
    EXPECT_INT(jobs.count, LEASED);
    for (size_t i = 0; i < LEASED; i++)
        receipts[i] = text("%s", jobs.jobs[i].receipt.ptr);
    pat_jobs_clear(&jobs);
}

static void as_pushed(void *result, record *out) {
    const pat_pushed *const it = result;
    note(out, "added %d, replaced %d, %s", it->added, it->replaced, it->id);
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
    note(out, ", %" PRId64 " behind, %" PRId64 " done, paused %d", it->behind, it->done,
         it->paused);
}

static void as_status(void *result, record *out) {
    pat_job_status *const it = result;
    note(out, "state %d, %d attempts, %s, %s", (int)it->state, it->attempts,
         it->result.ptr ? it->result.ptr : "", it->reason.ptr ? it->reason.ptr : "");
    pat_job_status_clear(it);
}

static pat_op draw(rng *random, call *self) {
    const pat_queue *const queue = rng_chance(random, 35) ? handles[PLAIN] : PICK(random, handles);
    const pat_str receipt = pat_cstr(PICK(random, receipts)), word = any_member(random);
    const pat_str id = id_at(rng_between(random, 0, 2 * LEASED - 1));
    const int64_t delay_ms = rng_chance(random, 15) ? HOUR_MS : 0;
    pat_push_options push = {.id = id, .delay_ms = delay_ms, .priority = rng_chance(random, 25)};
    push.replace = rng_chance(random, 20);
    if (rng_chance(random, 40))
        push.order_key = any_subject(random);
    switch (rng_between(random, 0, 27)) {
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
    case 13:
    case 14:
        return CALL(self, bool, as_flag, pat_queue_complete(handles[KEEPING], receipt, word, out));
    case 15:
    case 16:
        return CALL(self, pat_job_status, as_status, pat_queue_status(queue, id, 0, out));
    case 17:
        return CALL(self, bool, as_nothing,
                    rng_chance(random, 30) ? pat_queue_pause(queue) : pat_queue_resume(queue));
    case 18:
        return CALL(self, pat_jobs, as_jobs, queue_reserve(handles[METERED], 2, 0, out));
    default:
        return CALL(self, pat_pushed, as_pushed, queue_push(queue, word, &push, out));
    }
}

static pat_op probe(size_t index, call *self) {
    switch (index) {
    case 0:
        return CALL(self, pat_queue_counts, as_counts, queue_stats(handles[PLAIN], out));
    case 1:
        return CALL(self, pat_jobs, as_jobs, queue_list_dead(handles[PLAIN], 0, 100, out));
    case 2:
        return CALL(self, bool, as_nothing, pat_queue_resume(handles[PLAIN]));
    case 3:
        return CALL(self, pat_jobs, as_jobs, queue_reserve(handles[METERED], 100, 0, out));
    case 4:
        return CALL(self, pat_jobs, as_jobs, queue_reserve(handles[PLAIN], 100, 0, out));
    default:
        return (pat_op){0};
    }
}

const family queues = {"queues", open_handles, close_handles, fill, draw, probe};
