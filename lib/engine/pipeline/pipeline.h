/* A pipeline is a connection that carries commands. It fuses and encodes them, loads scripts,
 * matches each reply to its commands, and decides which are sent again. Shared and dedicated
 * connections (shared.h, dedicated.h) are each built on one.
 *
 * An operation that gives up stays allocated until its commands in flight are answered or their
 * pipeline closes. That is how a late reply is known, and dropped. */
#ifndef PAT__PIPELINE_H
#define PAT__PIPELINE_H

#include "engine/net/connection.h"
#include "engine/pipeline/delivery.h"
#include "engine/pipeline/fusion.h"
#include "engine/pipeline/script_cache.h"
#include "engine/pipeline/sent_calls.h"
#include "engine/pipeline/trials.h"

typedef struct pat__pipeline pat__pipeline;

typedef enum { PAT__AT_ONCE, PAT__AFTER_BACKOFF } pat__when;

/* What pipelines report to the routing layer. None of these may free a pipeline. */
typedef struct {
    void (*ready)(pat__pipeline *pipeline);
    /* The connection has failed, and the commands that were in flight have been dealt with. */
    void (*closed)(pat__pipeline *pipeline, const pat_error *why);
    /* Replies are overdue. It is repeated for as long as that lasts. */
    void (*silent)(pat__pipeline *pipeline);
    /* The server has answered a call. error is NULL, unless it refused the whole call. */
    void (*answered)(pat__pipeline *pipeline, const pat__command *first, const redisReply *error);
    /* The server has turned out to be a replica. */
    void (*demoted)(pat__pipeline *pipeline);
    /* The server, though it is no cluster, wants all keys of a call in one slot. */
    void (*wants_one_slot)(pat__pipeline *pipeline);
    /* Asks for CLIENT UNBLOCK of this connection to be sent on another. */
    void (*unblock)(pat__pipeline *pipeline);
    /* These two take over a command. error is a MOVED or ASK. */
    void (*resend)(pat__pipeline *pipeline, pat__command *command, pat__when when);
    void (*redirect)(pat__pipeline *pipeline, pat__command *command, const redisReply *error);
} pat__pipeline_events;

/* Working memory that all pipelines of an engine share. It starts out zeroed. */
typedef struct {
    pat__plan plan;
    pat__op scratch;
} pat__workspace;

/* A server, as its pipelines see it. It outlives them. */
typedef struct {
    pat__reactor *reactor;
    pat__workspace *workspace;
    const pat__pipeline_events *events;
    pat__address address;
    bool slots_checked; /* It has been asked whether it takes keys of several slots. */
} pat__endpoint;

struct pat__pipeline {
    pat__endpoint *endpoint;
    pat__connection *connection; /* NULL once it is closed. */
    bool is_dedicated, was_ready;
    pat_error failure; /* Why it closed. */

    pat__list sent, unconfirmed;
    pat__sent_calls calls;
    size_t awaited, abandoned; /* Commands in flight, by whether their operation still waits. */
    uint64_t counted_turn;     /* The latest turn whose writes have counted as a round trip. */
    pat__script_cache scripts;
    pat__form_trials trials;

    int64_t busy_since_us; /* When a call was last added while none was in flight. */
    bool is_timing;        /* The next reply ends a round trip. */
    int64_t last_write_ms; /* When the server last accepted a write, and so was a primary. */

    pat__timer watchdog;
    int64_t blocks_ms;  /* How long the server may hold the oldest call without being silent. */
    int64_t give_up_ms; /* If not 0, it closes after being silent for so long. */
    bool was_silent;
};

/* Begins to connect. Returns false if memory is out. */
bool pat__pipeline_open(pat__pipeline *pipeline, pat__endpoint *endpoint, bool is_dedicated);

/* Closes it, if it is open. Each command in flight is sent again or fails with why. It does not
 * call events->closed. */
void pat__pipeline_close(pat__pipeline *pipeline, const pat_error *why);

static inline bool pat__pipeline_is_ready(const pat__pipeline *pipeline) {
    return pipeline->connection && pipeline->connection->state == PAT__READY;
}

/* Whether the handshake or a reply is overdue. */
bool pat__pipeline_is_silent(const pat__pipeline *pipeline);

/* When an open pipeline last heard from the server, or began to wait for it. */
int64_t pat__pipeline_quiet_since_ms(const pat__pipeline *pipeline);

/* Sends commands from queue while the connection has room. If deferred is given, those that need a
 * dedicated connection go there. */
void pat__pipeline_write(pat__pipeline *pipeline, pat__list *queue, pat__list *deferred);

/* Queues a command of the engine's own. on_reply may be NULL, and is not called if the pipeline
 * closes first. */
void pat__pipeline_send(pat__pipeline *pipeline, const pat_str *words, size_t count,
                        pat__reply_fn *on_reply);

/* Sends AUTH, if the pipeline is ready and the client has newer credentials. Returns false while
 * that has to wait for replies, and then no commands may be written. */
bool pat__pipeline_authenticate_if_due(pat__pipeline *pipeline);

/* Takes back the commands in flight that may be sent again, and resends them. Their replies here
 * will be dropped. The oldest call may merely be slow, and would then be slow again. So unless the
 * server was replaced, a command is taken back at most once while it is the oldest. */
void pat__pipeline_withdraw(pat__pipeline *pipeline, bool server_replaced);

/* Takes a command out of flight. Returns false if its operation has given up, in which case the
 * command may have been freed. */
bool pat__pipeline_dequeue(pat__pipeline *pipeline, pat__command *command);

/* Notes that the operation of a command in flight no longer waits for it. */
void pat__pipeline_abandon(const pat__command *command);

/* dispatch.c: deals with the next reply, and takes ownership of it. */
void pat__pipeline_dispatch(pat__pipeline *pipeline, redisReply *reply);

/* Between pipeline.c and writer.c: call it before adding to calls. */
void pat__pipeline_expect_reply(pat__pipeline *pipeline);

#endif
