/* The kinds of result, each read whole as an application might. */
#ifndef ROBUSTNESS_RESULTS_H
#define ROBUSTNESS_RESULTS_H

#include <patterns.h>

typedef struct {
    size_t size;
    /* Returns the gist, such as a count, on which runs that find the same data agree. */
    int64_t (*read)(const void *out);
    void (*clear)(void *out);
    size_t kept_at, kept_size; /* What a failure may leave that is not zero. */
} result_kind;

/* How many numbers three_numbers and three_points hold. */
enum { THREE = 3 };

extern const result_kind nothing, a_flag, a_number, three_numbers, three_points, a_reply, a_report,
    a_session, a_sum, a_taking, some_sessions, a_verdict, some_verdicts, a_standing, a_page,
    a_receipt, some_totals, some_members, some_attendees, a_lease, a_lease_in_place, a_push,
    some_jobs, job_counts, a_job_status, a_repair, some_schedules, a_delay, some_items, an_id,
    some_entries, stream_info;

/* Memory of the exact size, and not zero, so that a result that is left unset or overrun shows. */
void *result_new(const result_kind *kind);

/* Checks out against the outcome, reads it, clears it and frees it. Returns its gist, or 0. */
int64_t result_finish(const result_kind *kind, void *out, const pat_error *outcome);

#endif
