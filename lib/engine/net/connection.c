/* Bytes in and out of a connection. The output buffer is our own because hiredis's is quadratic. */
#include "engine/net/connection.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/wire.h"

#include <errno.h>
#include <stdlib.h>

enum {
    READ_SIZE = 16 * 1024, /* hiredis parses fastest when it is fed about this much. */
    READS_PER_POLL = 64,
    MAX_NESTING = 64,
    KEPT_OUTPUT = 256 * 1024,
    LONGEST_WAIT_MS = 2 /* The kernel rounds it up to its tick. */
};

#if HIREDIS_MAJOR >= 1
typedef size_t array_length;
#else
typedef int array_length;
#endif

/* hiredis 1.x parses RESP3, which we never ask for. It also allows any depth of nesting, and would
 * overflow the stack when it frees such a reply. */
static const char *fault_in_array(const redisReadTask *task) {
    if (task->type != REDIS_REPLY_ARRAY)
        return "RESP3 was not asked for";
    for (int depth = 0; task; task = task->parent)
        if (++depth > MAX_NESTING)
            return "it is nested too deeply";
    return NULL;
}

/* hiredis allocates an array as soon as its length is announced. */
static void *create_bounded_array(const redisReadTask *task, array_length length) {
    pat__connection *const connection = task->privdata;
    connection->reply_items +=
        (size_t)length <= PAT_MAX_REPLY_ITEMS ? (size_t)length : PAT_MAX_REPLY_ITEMS + 1;
    connection->reply_fault = fault_in_array(task);
    if (connection->reply_items > PAT_MAX_REPLY_ITEMS || connection->reply_fault)
        return NULL;
    return connection->reader_functions->createArray(task, length);
}

pat__connection *pat__connection_new(pat__reactor *reactor, const pat__address *address,
                                     pat__peer_kind peer, int64_t timeout_ms,
                                     const pat__connection_events *events, void *owner) {
    pat__connection *const connection = malloc(sizeof *connection);
    redisReader *const reader = connection ? redisReaderCreate() : NULL;
    if (!reader) {
        free(connection);
        return NULL;
    }
    const int64_t now = pat__monotonic_ms();
    *connection = (pat__connection){.reactor = reactor,
                                    .events = events,
                                    .owner = owner,
                                    .address = *address,
                                    .handshake.peer = peer,
                                    .timeout_ms = timeout_ms,
                                    .opened_ms = now,
                                    .last_active_ms = now,
                                    .fd = -1,
                                    .reader = reader,
                                    .reader_functions = reader->fn,
                                    .guarded_functions = *reader->fn};
    connection->guarded_functions.createArray = create_bounded_array;
    reader->fn = &connection->guarded_functions;
    reader->privdata = connection;
    reader->maxbuf = (size_t)4 * READ_SIZE;
    pat__list_init(&connection->link);
    pat__list_move(&reactor->connections, &connection->link);
    pat__connect_begin(connection);
    return connection;
}

void pat__connection_close(pat__connection *connection) {
    if (!connection || connection->state == PAT__CLOSED)
        return;
    connection->state = PAT__CLOSED;
    pat__timer_stop(&connection->timer);
    pat__connect_stop(connection);
    connection->reactor->has_closed_connections = true;
}

static pat__connection *connection_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__connection, link);
}

void pat__connections_free_closed(pat__reactor *reactor) {
    reactor->has_closed_connections = false;
    reactor->has_background_work = true; /* libuv frees their handles only when the loop runs. */
    PAT__EACH (at, &reactor->connections) {
        pat__connection *const connection = connection_at(at);
        if (connection->state != PAT__CLOSED)
            continue;
        pat__list_remove(at);
        redisReaderFree(connection->reader);
        pat__buffer_free(&connection->output);
        free(connection);
    }
}

pat__connection *pat__only_connection(const pat__reactor *reactor) {
    const pat__list *const all = &reactor->connections;
    return !pat__list_empty(all) && all->next == all->prev ? connection_at(all->next) : NULL;
}

void pat__connection_fail(pat__connection *connection, pat_status status, const char *format, ...) {
    if (connection->state == PAT__CLOSED)
        return;
    pat_error why;
    va_list values;
    va_start(values, format);
    pat__verror(&why, status, format, values);
    va_end(values);
    pat__error(&why, status, "%s %s: %s",
               connection->was_ready ? "lost the connection to" : "cannot connect to",
               pat__address_label(&connection->address).text, why.message);
    pat__connection_close(connection);
    pat__reactor_schedule(connection->reactor);
    connection->events->closed(connection->owner, &why);
}

static void report_failure(pat__timer *timer) {
    pat__connection *const connection = PAT__CONTAINER_OF(timer, pat__connection, timer);
    pat__connection_fail(connection, connection->failure.status, "%s", connection->failure.message);
}

void pat__connection_fail_later(pat__connection *connection, pat_status status, const char *cause) {
    if (connection->state == PAT__CLOSED || connection->output_failed)
        return;
    connection->output_failed = true;
    pat__error(&connection->failure, status, "%s", cause);
    pat__timer_start(&connection->reactor->timers, &connection->timer, 0, report_failure);
}

void pat__connection_send(pat__connection *connection, const pat_str *words, size_t count) {
    if (!pat__write_words(&connection->output, words, count))
        pat__connection_fail_later(connection, PAT_ENOMEM, "out of memory");
}

void pat__connection_authenticate(pat__connection *connection) {
    pat__credentials *const user =
        pat__secrets_credentials(connection->reactor->secrets, &connection->credentials_generation);
    pat_str words[3];
    connection->is_default_user = user->username.len == 0;
    pat__connection_send(connection, words, pat__auth_command(user, words));
    pat__credentials_release(user);
}

void pat__connection_note_auth_refusal(pat__connection *connection, const redisReply *error) {
    pat_error why;
    connection->reactor->secrets->was_refused = true;
    pat__describe_auth_error(error, &why);
    pat__monitor_report(connection->reactor->monitor, &connection->address,
                        (pat_event){.kind = PAT_EVENT_CREDENTIALS_REFUSED, .detail = why.message});
}

static pat__io describe_failure(pat__io io, pat_error *err) {
    char text[64];
    if (io == PAT__IO_FAILED)
        pat__error(err, PAT_EUNAVAILABLE, "%s", pat__socket_error_text(errno, text, sizeof text));
    return io;
}

/* Drops what has been written, once that is at least as much as would have to be moved. */
static void compact_output(pat__connection *connection) {
    pat__buffer *const output = &connection->output;
    const size_t unsent = pat__connection_unsent(connection);
    if (connection->output_sent == 0 || connection->output_sent < unsent)
        return;
    memmove(output->data, output->data + connection->output_sent, unsent);
    output->len = unsent;
    connection->output_sent = 0;
    if (unsent == 0 && output->capacity > KEPT_OUTPUT)
        pat__buffer_free(output);
}

void pat__connection_flush(pat__connection *connection) {
    pat__io io = PAT__IO_DONE;
    pat_error why;
    if (connection->state == PAT__CLOSED || connection->output_failed)
        return;
    while (io == PAT__IO_DONE && pat__connection_unsent(connection) > 0) {
        const char *const bytes = connection->output.data + connection->output_sent;
        size_t size = pat__connection_unsent(connection);
        io = connection->tls
                 ? pat__tls_write(connection->tls, bytes, &size, &why)
                 : describe_failure(pat__socket_write(connection->fd, bytes, &size), &why);
        if (io == PAT__IO_DONE) {
            connection->output_sent += size;
            connection->written += size;
            if (connection->watched & UV_WRITABLE)
                connection->last_active_ms = pat__monotonic_ms();
        }
    }
    compact_output(connection);
    pat__connection_watch(connection, io == PAT__IO_NEEDS_WRITE);
    /* Later, so that what the server said before it hung up is read first. */
    if (io == PAT__IO_FAILED)
        pat__connection_fail_later(connection, why.status, why.message);
}

static void fail_to_parse(pat__connection *connection) {
    if (connection->reply_items > PAT_MAX_REPLY_ITEMS ||
        connection->reply_bytes > PAT_MAX_REPLY_BYTES)
        pat__connection_fail(connection, PAT_EPROTOCOL,
                             "a reply is larger than the limit of %d bytes or %d items",
                             PAT_MAX_REPLY_BYTES, PAT_MAX_REPLY_ITEMS);
    else if (connection->reader->err == REDIS_ERR_OOM && !connection->reply_fault)
        pat__connection_fail(connection, PAT_ENOMEM, "out of memory");
    else
        pat__connection_fail(
            connection, PAT_EPROTOCOL, "malformed reply (%s)%s",
            connection->reply_fault ? connection->reply_fault : connection->reader->errstr,
            connection->was_ready ? "" : "; is that a Redis server, and does it need rediss://?");
}

/* Whether the reader waits for a string that is too long. hiredis keeps the line with a string's
 * length in its buffer until the whole string has come, and consumes any other line at once. */
static bool announces_too_much(const redisReader *reader) {
    enum { LONGEST_LENGTH_LINE = 22 };
    const size_t unread = reader->len - reader->pos;
    pat_str rest = {reader->buf + reader->pos,
                    unread < LONGEST_LENGTH_LINE ? unread : LONGEST_LENGTH_LINE};
    const pat_str digits = pat__split(&rest, '\r');
    int64_t length;
    return pat__starts_with(rest, PAT__LIT("\n")) && pat__parse_int(digits, &length) &&
           length > PAT_MAX_REPLY_BYTES;
}

static void on_handshake_reply(pat__connection *connection, const redisReply *reply) {
    pat_error why;
    const bool is_usable = pat__handshake_read(&connection->handshake, reply, &why);
    if (pat__connection_has_old_credentials(connection) && !is_usable && why.status == PAT_EAUTH)
        why.status = PAT_EUNAVAILABLE; /* The next connection has the new ones. */
    if (!is_usable) {
        pat__connection_fail(connection, why.status, "%s", why.message);
    } else if (connection->handshake.pending == 0) {
        if (!connection->events->connected)
            connection->ignored_replies = pat__write_client_info(
                &connection->handshake, connection->reactor->config, &connection->output);
        connection->state = PAT__READY;
        connection->was_ready = true;
        if (!connection->output_failed)
            pat__timer_stop(&connection->timer);
        if (connection->events->ready)
            connection->events->ready(connection->owner);
    }
}

static void parse(pat__connection *connection, const char *bytes, size_t size) {
    connection->reply_bytes += size;
    bool is_valid = connection->reply_bytes <= PAT_MAX_REPLY_BYTES &&
                    redisReaderFeed(connection->reader, bytes, size) == REDIS_OK;
    while (is_valid && connection->state != PAT__CLOSED) {
        void *reply = NULL;
        is_valid = redisReaderGetReply(connection->reader, &reply) == REDIS_OK;
        if (!reply)
            break;
        connection->reply_bytes = connection->reply_items = 0;
        if (connection->state == PAT__READY && connection->ignored_replies == 0) {
            connection->events->reply(connection->owner, reply);
            continue;
        }
        if (connection->state == PAT__READY)
            connection->ignored_replies--;
        else
            on_handshake_reply(connection, reply);
        freeReplyObject(reply);
    }
    if (is_valid && announces_too_much(connection->reader)) {
        connection->reply_bytes = (size_t)PAT_MAX_REPLY_BYTES + 1;
        is_valid = false;
    }
    if (!is_valid)
        fail_to_parse(connection);
}

static const char *hint_for_early_close(const pat__connection *connection) {
    if (connection->was_ready)
        return "";
    return connection->tls
               ? "; is it a proxy that does not know HELLO?"
               : "; does it need TLS (rediss://), or is it a proxy that does not know HELLO?";
}

/* Returns false if there was nothing to read. */
static bool read_input(pat__connection *connection, bool wait) {
    char bytes[READ_SIZE];
    bool more = true;
    for (int reads = 1; more; reads++) {
        size_t size = sizeof bytes;
        pat_error why;
        const pat__io io =
            connection->tls
                ? pat__tls_read(connection->tls, bytes, &size, &why)
                : describe_failure(
                      pat__socket_read(connection->fd, bytes, &size, wait && reads == 1), &why);
        if (io == PAT__IO_FAILED)
            pat__connection_fail(connection, why.status, "%s%s", why.message,
                                 why.status == PAT_EUNAVAILABLE ? hint_for_early_close(connection)
                                                                : "");
        if (io != PAT__IO_DONE)
            return reads > 1 || io == PAT__IO_FAILED;
        pat__reactor_schedule(connection->reactor);
        connection->last_read_us = pat__monotonic_us();
        connection->last_active_ms = connection->last_read_us / 1000;
        parse(connection, bytes, size);
        /* TLS yields one record at a time, so a short read there does not show an empty socket. */
        const bool expects_more = size == sizeof bytes || (connection->tls && reads > 1);
        more = connection->state != PAT__CLOSED &&
               ((expects_more && reads < READS_PER_POLL) ||
                (connection->tls && pat__tls_has_input(connection->tls)));
    }
    return true;
}

void pat__connection_poll(pat__connection *connection) {
    if (connection->state < PAT__HANDSHAKE) {
        pat__connect_poll(connection);
    } else if (connection->state != PAT__CLOSED) {
        read_input(connection, false);
        pat__connection_flush(connection);
    }
}

void pat__connections_poll(pat__reactor *reactor) {
    PAT__EACH (at, &reactor->connections)
        pat__connection_poll(connection_at(at));
}

bool pat__connection_wait(pat__connection *connection) {
    if (connection->state != PAT__READY || connection->tls ||
        pat__connection_unsent(connection) > 0)
        return false;
    if (!connection->can_wait)
        connection->can_wait = pat__socket_allow_waiting(connection->fd, LONGEST_WAIT_MS);
    return connection->can_wait && read_input(connection, true);
}
