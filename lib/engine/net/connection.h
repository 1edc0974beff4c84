/* One connection to a server. It resolves the name, connects, sets up TLS and does the handshake
 * (handshake.h). Then it writes bytes and parses replies. It knows nothing of operations. Its
 * callbacks run only from the loop, a timer, pat__connection_poll(), pat__connection_wait() and
 * pat__connection_fail(). */
#ifndef PAT__CONNECTION_H
#define PAT__CONNECTION_H

#include "core/error.h"
#include "core/list.h"
#include "core/reply.h"
#include "core/text.h"
#include "engine/net/handshake.h"
#include "engine/net/reactor.h"
#include "engine/net/tls.h"

typedef struct {
    /* May be NULL. Called before the handshake is answered: commands that it sends save a round
     * trip, but may run on a server that is then rejected. Such a connection is not named in CLIENT
     * LIST. */
    void (*connected)(void *owner);
    void (*ready)(void *owner);                    /* May be NULL. */
    void (*reply)(void *owner, redisReply *reply); /* The owner frees it. */
    /* The connection has failed. Its fields can be read until the end of the turn. Unless the
     * status is PAT_EUNAVAILABLE, trying again would not help. */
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
    pat__reactor *reactor;
    pat__address address;
    pat__connection_state state;
    bool was_ready;
    bool is_default_user; /* The credentials that it last sent name no user. */
    pat__handshake handshake;
    pat__buffer output;
    bool output_failed;     /* Nothing more is written, and the failure is about to be reported. */
    uint64_t written;       /* Bytes that the socket has taken, ever. */
    int64_t opened_ms;      /* When connecting began. */
    int64_t last_read_us;   /* When input last arrived. */
    int64_t last_active_ms; /* The same, or when connecting or writing last made progress. */

    /* Private. */
    pat__link link;
    const pat__connection_events *events;
    void *owner;
    pat__timer timer;
    int64_t timeout_ms, deadline_ms;
    pat_error failure;
    struct pat__resolver *resolver;
    struct addrinfo *candidates, *next_candidate;
    int fd, watched;
    bool can_wait;
    struct pat__watcher *watcher;
    pat__tls_context *tls_context;
    pat__tls *tls;
    uint64_t tls_written;
    unsigned credentials_generation; /* Of those that it last sent. */
    unsigned ignored_replies;        /* Replies still due for CLIENT SETNAME and SETINFO. */
    size_t output_sent;
    redisReader *reader;
    redisReplyObjectFunctions guarded_functions;
    const redisReplyObjectFunctions *reader_functions;
    size_t reply_bytes, reply_items;
    const char *reply_fault; /* Why we stopped the reader. */
} pat__connection;

/* Begins to connect. Each stage may take timeout_ms, counted from when it begins, because a
 * blocking client moves a connection along only while it is called. Returns NULL only if memory is
 * out. */
pat__connection *pat__connection_new(pat__reactor *reactor, const pat__address *address,
                                     pat__peer_kind peer, int64_t timeout_ms,
                                     const pat__connection_events *events, void *owner);

static inline const pat__server_info *pat__connection_server(const pat__connection *connection) {
    return &connection->handshake.server;
}

/* Does whatever the socket allows now, without blocking. */
void pat__connection_poll(pat__connection *connection);

/* Blocks in the read itself, for a few milliseconds at most, which saves a call of epoll_wait().
 * Returns whether anything happened. It does nothing with TLS, or while output is unsent. */
bool pat__connection_wait(pat__connection *connection);

/* Queues a command. If memory is out, the connection fails in the next turn. */
void pat__connection_send(pat__connection *connection, const pat_str *words, size_t count);

/* Whether the client's credentials have been replaced since this connection sent them. */
static inline bool pat__connection_has_old_credentials(const pat__connection *connection) {
    return connection->handshake.peer != PAT__TO_SENTINEL &&
           connection->credentials_generation != connection->reactor->secrets->generation;
}

/* Whether replies to commands of the connection's own are still due. Its owner never sees them. */
static inline bool pat__connection_awaits_own_replies(const pat__connection *connection) {
    return connection->ignored_replies > 0;
}

/* Queues AUTH with the current credentials. Beware: from Redis 7.2 on, a wrong AUTH gets no reply
 * at all if the server still has earlier replies to write. */
void pat__connection_authenticate(pat__connection *connection);

/* Reports that AUTH was refused, as an event. The connection keeps its old user. error is NULL if
 * no reply came. */
void pat__connection_note_auth_refusal(pat__connection *connection, const redisReply *error);

/* Writes what is queued. A failure is reported in the next turn. */
void pat__connection_flush(pat__connection *connection);

static inline size_t pat__connection_unsent(const pat__connection *connection) {
    return connection->output.len - connection->output_sent;
}

/* The message for an open connection that has waited too long in its present state. */
const char *pat__connection_silence(const pat__connection *connection);

/* Closes the connection and calls events->closed. The address is added to the message. */
void pat__connection_fail(pat__connection *connection, pat_status status, const char *format, ...)
    PAT__PRINTF(3, 4);

/* The same, but in the next turn. */
void pat__connection_fail_later(pat__connection *connection, pat_status status, const char *cause);

/* Closes the connection and calls no callback. NULL is ignored. */
void pat__connection_close(pat__connection *connection);

/* For the end of a turn: frees the connections that are closed. */
void pat__connections_free_closed(pat__reactor *reactor);

void pat__connections_poll(pat__reactor *reactor);

/* The reactor's connection, if it has exactly one. Otherwise NULL. */
pat__connection *pat__only_connection(const pat__reactor *reactor);

/* Between connection.c and connect.c. */
void pat__connect_begin(pat__connection *connection);
void pat__connect_poll(pat__connection *connection);
void pat__connect_stop(pat__connection *connection);
void pat__connection_watch(pat__connection *connection, bool writable);

#endif
