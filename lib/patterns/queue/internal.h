/* What the files of this pattern share. */
#ifndef PAT__QUEUE_INTERNAL_H
#define PAT__QUEUE_INTERNAL_H

#include "core/op.h"
#include "patterns/queue.h"

/* A receipt is its lease's token and then the job's id. */
enum { PAT__PUSH_TOKEN_LENGTH = 8, PAT__LEASE_TOKEN_LENGTH = 12 };

/* The start of a record, which a push sends: see keys.lua. */
enum { PAT__RECORD_START_SIZE = 30 };
void pat__record_start(char *to, size_t payload_size, const pat_push_options *options,
                       const char *token);

struct pat_queue {
    pat__handle handle;
    int64_t lease_ms, max_attempts, backoff_ms, max_backoff_ms, max_dead;
    size_t max_payload;
    pat_str channel; /* Every key starts with it. */
};

/* Begins a call of script with the keys of keys.lua. */
void pat__queue_call(pat__op *op, const pat__script *script);

/* pat_queue_reserve(), which with any jobs also tells, unless until_ms is NULL, until when on the
 * monotonic clock their leases are safe. Unlike valid_ms, that stays true if a callback is late. */
pat_op pat__queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out,
                          int64_t *until_ms);

bool pat__check_job_id(pat__op *op, pat_str id);

/* Reads a number and then ids, records and payloads, into the result, a pat_jobs. Returns false
 * after failing the operation. */
bool pat__read_jobs(pat__op *op, const redisReply *reply, int64_t *number);
void pat__jobs_clear(void *jobs);

#endif
