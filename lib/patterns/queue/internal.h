/* What the queue's files share, and what the worker needs beyond the public operations. */
#ifndef PAT__QUEUE_INTERNAL_H
#define PAT__QUEUE_INTERNAL_H

#include "core/key_list.h"
#include "patterns/queue/record.h"

enum { PAT__QUEUE_SETTINGS = 8, PAT__QUEUE_SETTING_SIZE = 7 };

/* Whoever waits on a channel asks again after this: a user without channel rights wakes nobody. */
enum { PAT__QUEUE_LONGEST_WAIT_MS = 30000 };

/* Which keys of includes/key_names.lua a call declares. Each set includes those before it. */
typedef enum {
    PAT__JOB_KEYS,
    PAT__CONTROL_KEYS,
    PAT__RESULT_KEYS,
    PAT__RATE_KEYS,
    PAT__QUEUE_KEY_SETS
} pat__queue_keys;

struct pat_queue {
    pat__handle handle;
    int64_t lease_ms;
    size_t max_payload;
    bool keeps_done;
    uint64_t rate_id; /* Equal for equal rates, and 0 for none. */
    pat__key_list keys[PAT__QUEUE_KEY_SETS];
    pat_str channel;                                              /* Every key starts with it. */
    char settings[PAT__QUEUE_SETTINGS * PAT__QUEUE_SETTING_SIZE]; /* For includes/settings.lua. */
};

/* Begins a call of script. */
static inline void pat__queue_call(pat__op *op, const pat_queue *queue, const pat__script *script,
                                   pat__queue_keys keys) {
    pat__call_with_keys(op, script, &queue->keys[keys]);
}

static inline void pat__queue_arg_settings(pat__op *op, const pat_queue *queue) {
    PAT__ARG(op, (pat_str){queue->settings, sizeof queue->settings});
}

/* What a worker's reserve adds to pat_queue_reserve(). reserve.lua says what a suspect is. */
typedef struct {
    bool may_take_suspect;
    /* The rest is set if it gets jobs. */
    bool first_is_suspect;
    int64_t tick_in_ms;     /* Until the next tick, or 0 if the queue has no schedule. */
    int64_t valid_until_ms; /* Monotonic. Unlike valid_ms, it stays true if a callback runs late. */
} pat__worker_reserve;

/* The most jobs that one call of a script leases, so that the server is never busy for long. */
enum { PAT__RESERVE_STEP = 500 };

/* pat_queue_reserve() if worker is NULL. Otherwise max must be at most PAT__RESERVE_STEP. */
pat_op pat__queue_reserve(const pat_queue *queue, size_t max, int64_t wait_ms, pat_jobs *out,
                          pat__worker_reserve *worker);

/* Fires some of the ticks that are due, and gives the time until the next, or 0 if there is none.
 */
pat_op pat__queue_tick(const pat_queue *queue, int64_t *next_in_ms);

/* These return false after failing the operation. */
bool pat__check_job_id(pat__op *op, pat_str id);
bool pat__check_priority(pat__op *op, int priority);

/* Returns false after setting err. */
bool pat__check_result(const pat_queue *queue, pat_str result, pat_error *err);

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
