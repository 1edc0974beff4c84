/* What the queue's files share, and what the worker needs beyond the public operations. */
#ifndef PAT__QUEUE_INTERNAL_H
#define PAT__QUEUE_INTERNAL_H

#include "core/key_list.h"
#include "patterns/queue.h"

/* A receipt is its lease's token and then the job's id. */
enum { PAT__PUSH_TOKEN_LENGTH = 8, PAT__LEASE_TOKEN_LENGTH = 12 };

/* Writes the part of a new job's record that a push sends: see includes/record.lua. */
enum { PAT__RECORD_HEAD_SIZE = 30 };
void pat__write_record_head(char *to, size_t payload_size, const pat_push_options *options,
                            const char *token);

/* Writes the low size bytes of value, the most significant first. */
void pat__write_big_endian(char *to, size_t size, uint64_t value);

enum { PAT__QUEUE_SETTINGS = 5, PAT__QUEUE_SETTING_SIZE = 7 };

struct pat_queue {
    pat__handle handle;
    int64_t lease_ms;
    size_t max_payload;
    pat__key_list keys;
    pat_str channel;                                              /* Every key starts with it. */
    char settings[PAT__QUEUE_SETTINGS * PAT__QUEUE_SETTING_SIZE]; /* For includes/settings.lua. */
};

/* Begins a call of script with the keys of includes/keys.lua. */
void pat__queue_call(pat__op *op, const pat_queue *queue, const pat__script *script);

/* pat_queue_reserve(). If it gets jobs and until_ms is not NULL, that is set to the monotonic time
 * until which their leases are safe. Unlike valid_ms, this stays true if a callback runs late. */
pat_op pat__queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out,
                          int64_t *until_ms);

bool pat__check_job_id(pat__op *op, pat_str id);

/* Whether reply has the shape that includes/reply.lua gives. If so, sets *count to its jobs. */
bool pat__is_jobs_reply(const redisReply *reply, size_t *count);

/* Reads such a reply into the operation's result, a pat_jobs, and its last element into *number.
 * Returns false after failing the operation. */
bool pat__read_jobs(pat__op *op, const redisReply *reply, int64_t *number);
void pat__jobs_clear(void *jobs);

#endif
