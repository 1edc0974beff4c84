/* One connection: it resolves, connects, secures and greets, and then carries commands and replies.
 * It knows nothing of operations. Its owner hears from it only inside pat__connection_poll(), an
 * alarm or the loop. */
#ifndef PAT__CONNECTION_H
#define PAT__CONNECTION_H

#include "core/error.h"
#include "core/list.h"
#include "core/reply.h"
#include "core/text.h"
#include "engine/net/timer.h"
#include "engine/net/tls.h"

typedef struct pat_async pat__engine;

typedef struct {
    void (*ready)(void *owner);
    void (*reply)(void *owner, redisReply *reply); /* The owner frees it. */
    /* The connection is closed, and stays readable until the call returns. Unless the status is
     * PAT_EUNAVAILABLE, trying again would not help. */
    void (*closed)(void *owner, const pat_error *why);
} pat__connection_events;

typedef enum {
    PAT__RESOLVING,
    PAT__CONNECTING,
    PAT__TLS_HANDSHAKE,
    PAT__HANDSHAKE,
    PAT__READY,
    PAT__CLOSED
} pat__connection_state;

typedef struct pat__connection {
    pat__link link;
    pat__engine *engine;
    const pat__connection_events *events;
    void *owner;
    pat__address address;
    pat__connection_state state;
    bool to_sentinel, was_ready;

    /* What the handshake told. */
    bool in_cluster, is_primary;
    int64_t client_id;

    uint64_t written;     /* Bytes that the socket has taken, ever. */
    int64_t last_read_ms; /* When input last arrived. */

    /* Private. */
    pat__timer timer;
    int64_t deadline_ms;
    pat_error failure;
    struct pat__resolver *resolver;
    struct addrinfo *candidates, *next_candidate;
    int fd, watched;
    struct pat__watcher *watcher;
    pat__tls *tls;
    int handshake_replies;
    pat__buffer output;
    size_t output_sent;
    bool output_failed;
    redisReader *reader;
    redisReplyObjectFunctions guarded_functions;
    const redisReplyObjectFunctions *reader_functions;
    size_t reply_bytes, reply_items;
    const char *reply_fault; /* Why we stopped the reader. */
} pat__connection;

/* Begins to connect, for at most budget_ms. Returns NULL only if memory is out. */
pat__connection *pat__connection_new(pat__engine *engine, const pat__address *address,
                                     bool to_sentinel, int64_t budget_ms,
                                     const pat__connection_events *events, void *owner);

/* Does whatever the socket allows now, without blocking. */
void pat__connection_poll(pat__connection *connection);

/* Queues a command. If memory is out the connection fails, later. */
void pat__connection_send(pat__connection *connection, const pat_str *words, size_t count);

/* Writes what is queued. A failure is reported later. */
void pat__connection_flush(pat__connection *connection);

static inline size_t pat__connection_unsent(const pat__connection *connection) {
    return connection->output.len - connection->output_sent;
}

/* Closes it and tells the owner why; the message gains the address. */
void pat__connection_fail(pat__connection *connection, pat_status status, const char *format, ...)
    PAT__PRINTF(3, 4);

/* The same, but once the current call has returned. */
void pat__connection_fail_later(pat__connection *connection, pat_status status, const char *cause);

/* Closes it without a word. The engine frees it at the end of a turn. NULL is ignored. */
void pat__connection_close(pat__connection *connection);
void pat__connection_free(pat__connection *connection);

/* Between the files that implement it. */
void pat__connect_begin(pat__connection *connection);
void pat__connect_poll(pat__connection *connection);
void pat__connect_stop(pat__connection *connection);
void pat__connection_watch(pat__connection *connection, bool writable);
void pat__handshake_begin(pat__connection *connection);
void pat__handshake_on_reply(pat__connection *connection, const redisReply *reply);

#endif
