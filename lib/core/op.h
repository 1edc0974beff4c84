/* Operations, as a pattern sees them: small state machines that do no I/O.
 *
 * A constructor calls pat__op_new(), checks its arguments, adds the first commands (command.h) and
 * returns pat__op_ready(). When every command has its reply, the runner calls the step function,
 * which does one of four things: adds more commands, asks to wait, fails, or just returns, which
 * completes the operation. An operation without commands gets a step with no replies. */
#ifndef PAT__OP_H
#define PAT__OP_H

#include "core/command.h"
#include "core/handle.h"
#include "core/reply.h"
#include "patterns/wrappers.h"

typedef struct {
    redisReply **at; /* One per command. A step may take one by setting its place to NULL. */
    size_t count;
    /* The integers that a batch script appended for all items and for this one (script.h), or 0. */
    int64_t common, extra;
} pat__replies;

typedef void pat__step_fn(pat__op *op, const pat__replies *replies);

typedef struct {
    const char *name;   /* Begins each error message, and names it in on_operation. */
    const char *handle; /* What to call the handle if it is NULL. NULL if there is none. */
    size_t size; /* Of the pattern's own struct, which begins with a pat__op. 0: no struct. */
    size_t out_size;
    bool in_place; /* The result is also an input, so it is never zeroed. */
    pat__step_fn *step;
    void (*clear)(void *out); /* Frees what a result owns. */
    /* Runs once at the very end, whatever the outcome, with out already zeroed after a failure. It
     * frees the operation's own state, and may still change the status and the result. */
    void (*end)(pat__op *op);
} pat__op_kind;

typedef enum { PAT__SINGLE, PAT__SENTINEL, PAT__CLUSTER } pat__topology_kind;

typedef struct {
    int replicas;
    bool fsync;
    int64_t wait_ms; /* 0: the operation is not durable. */
} pat__durability;

typedef struct {
    pat_str resource; /* Its ptr is NULL if the operation joins no queue. */
    uint64_t variant;
    pat__step_fn *retry;
    int64_t amount; /* How much it needs. It never asks beside an earlier one that needs more. */
    bool pause_is_needed; /* Its pauses are not polls: the resource is not free any sooner. */
} pat__wait_queue_key;

struct pat_op_state {
    const pat__op_kind *kind;
    const void *handle;
    void *out;           /* Never NULL: scratch memory if the caller wants no result. */
    pat__step_fn *step;  /* A step that needs a different successor sets it here. */
    bool is_barrier;     /* Fusion moves no command past it: it may depend on keys that it does not
                            name. */
    int64_t max_wait_ms; /* How long it may wait in all: see pat__op_wait(). */
    pat_str channel;     /* A message here ends a wait early. */

    pat__wait_queue_key queue_key; /* See pat__op_queue_for(). */
    bool degraded;                 /* The result was given without the server. Set it in end. */

    /* Set by the runner before any step. */
    int64_t started_ms;
    pat__topology_kind topology; /* A cluster shows only once the client has had a reply. */
    bool needs_one_slot; /* The keys of a call must share a slot: on a cluster, or behind some
                            proxies. */
    bool must_poll;      /* No connection could be spared for its last blocking command. */

    /* The rest belongs to core and to the runners. */
    pat_status status;
    char *message;
    char *retry_cause;  /* Why a command of this step had to be sent again. */
    int64_t timeout_ms; /* The scheduler replaces 0 and PAT_OFF by what they stand for. */
    int64_t deadline_ms, sent_ms;
    pat__durability durability;
    int64_t pause_ms;           /* Positive if the last step asked to wait. */
    bool wait_expired;          /* It asked to, and max_wait_ms was used up. */
    bool wrote;                 /* An earlier step changed data, so a failure is in doubt. */
    bool unchanged, progressed; /* See pat__op_unchanged() and pat__op_progress(). */
    bool scratch_out;           /* The caller wants no result. */
    bool fell_short; /* A write was less durable than asked, so later ones need not be confirmed. */
    void *runner;    /* A pat__submitter, or NULL once the operation has ended. */
    size_t in_flight;             /* Commands that have been sent and not answered. */
    struct pat__allocation *kept; /* From pat__op_alloc(). */
    pat__command *commands;
    size_t command_count, command_capacity;
    pat__buffer words;
    pat__command first_commands[2];
    char first_words[256];
};

static inline bool pat__is_durable(const pat__command *command) {
    return command->op->durability.wait_ms > 0 && pat__changes_data(command->effect);
}

/* Whether the command would hold up others on a shared connection. */
static inline bool pat__needs_dedicated(const pat__command *command) {
    return command->blocking || pat__is_durable(command);
}

/* Returns NULL if memory is out, which the next two functions accept. */
void *pat__op_new(const pat__op_kind *kind, const void *handle, void *out);

static inline bool pat__op_ok(const void *op) {
    return op && ((const pat__op *)op)->status == PAT_OK;
}

/* Zeroes the result, now that the inputs are copied, and hands the operation out. */
pat_op pat__op_ready(void *state);

/* These fail the operation, unless it has failed already, and return false. */
bool pat__op_fail(pat__op *op, pat_status status, const char *format, ...) PAT__PRINTF(3, 4);
bool pat__op_fail_as(pat__op *op, const pat_error *error);
bool pat__op_unexpected(pat__op *op); /* The reply has the wrong shape. */
bool pat__op_out_of_memory(pat__op *op);

/* Checks of arguments. Each returns false after failing the operation with PAT_EINVAL. */
bool pat__check_range(pat__op *op, const char *what, int64_t value, int64_t least, int64_t most);
bool pat__check_bytes(pat__op *op, const char *what, pat_str bytes, size_t most);
bool pat__check_subject(pat__op *op, const char *what, pat_str subject);
bool pat__check_array(pat__op *op, const char *what, const void *array, size_t count);
bool pat__check_strings(pat__op *op, const char *what, const pat_str *strings, size_t count,
                        size_t most);
bool pat__check_given(pat__op *op, const char *what, const void *pointer);

/* Reads the caller's clock, which must be set and give a time between 1970 and about 2200. */
bool pat__check_clock(pat__op *op, const pat_clock *clock, int64_t *now_ms);

/* Memory that lasts as long as the operation. Both fail it if memory is out. */
void *pat__op_alloc(pat__op *op, size_t size);
pat_str pat__op_copy(pat__op *op, const pat_str *parts, size_t count);

/* Memory for a result, which the result's clear function frees. Fails the operation on NULL. */
void *pat__op_alloc_result(pat__op *op, size_t size);

/* How much of max_wait_ms is left. */
int64_t pat__op_wait_left_ms(const pat__op *op);

/* Asks for a step with no replies after at most ms, or sooner: when the channel gets a message, or
 * may have missed one. Returns false, and asks nothing, if max_wait_ms is used up. */
bool pat__op_wait(pat__op *op, int64_t ms);

/* For an operation that waits for a resource, such as a lock. Within one client, operations of the
 * same kind that wait for the same resource and variant form a queue, and only those at its front
 * ask the server. So it must hold that if one of them has to wait, the others would too.
 *
 * An operation that has to queue loses the commands that it has built. When its turn comes, or its
 * wait ends, retry is called with no replies to build new ones. resource must outlast it. */
static inline void pat__op_queue_for(pat__op *op, pat_str resource, uint64_t variant,
                                     pat__step_fn *retry) {
    op->queue_key = (pat__wait_queue_key){.resource = resource, .variant = variant, .retry = retry};
}

/* Declares that the writes just answered changed nothing, so a later failure is not in doubt. */
static inline void pat__op_unchanged(pat__op *op) {
    op->unchanged = true;
}

/* Declares the same of all its writes so far: whatever they did has been taken back. */
static inline void pat__op_undone(pat__op *op) {
    op->unchanged = true;
    op->wrote = false;
}

/* Declares one of an unbounded number of steps done: the timeout starts again, and a cancel may end
 * the operation here. */
static inline void pat__op_progress(pat__op *op) {
    op->progressed = true;
}

/* Steps for the commonest replies. */
pat__step_fn pat__step_count; /* An integer from 0 up, into an int64_t if there is a result. */
pat__step_fn pat__step_flag;  /* An integer, into a bool. */

#endif
