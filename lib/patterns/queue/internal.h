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

/* What a worker's reserve adds to pat_queue_reserve(). reserve.lua says what a suspect is. */
typedef struct {
    bool may_take_suspect;
    /* These two are set if it gets jobs. */
    bool first_is_suspect;
    int64_t valid_until_ms; /* Monotonic. Unlike valid_ms, it stays true if a callback runs late. */
} pat__worker_reserve;

/* The most jobs that one call of a script leases, so that the server is never busy for long. */
enum { PAT__RESERVE_STEP = 500 };

/* pat_queue_reserve() if worker is NULL. Otherwise max must be at most PAT__RESERVE_STEP. */
pat_op pat__queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out,
                          pat__worker_reserve *worker);

bool pat__check_job_id(pat__op *op, pat_str id);

/* Whether reply has the shape that includes/reply.lua gives. If so, sets *count to its jobs. */
bool pat__is_jobs_reply(const redisReply *reply, size_t *count);

/* The number at the end of such a reply. */
static inline int64_t pat__jobs_reply_number(const redisReply *reply) {
    return reply->element[reply->elements - 1]->integer;
}

/* Reads the jobs of such replies into the operation's result, a pat_jobs. Returns false after
 * failing the operation. */
bool pat__read_jobs(pat__op *op, redisReply *const *replies, size_t reply_count);
void pat__jobs_clear(void *jobs);

#endif
