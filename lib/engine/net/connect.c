/* Connecting: from an address to a socket on which the handshake has been sent. */
#include "engine/net/connection.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/net/resolver.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/un.h>

enum { SHORTEST_TRY_MS = 50 };

/* Allocated apart from the connection, because libuv uses the handle until its close callback. */
struct pat__watcher {
    uv_poll_t handle;
    pat__reactor *reactor;
    pat__connection *connection;
};

static void on_poll(uv_poll_t *handle, int status, int events) {
    pat__connection *const connection = ((struct pat__watcher *)handle)->connection;
    (void)events;
    if (status < 0) /* libuv has stopped the handle, and only the socket knows the cause. */
        connection->watched = 0;
    pat__reactor_schedule(connection->reactor);
    pat__connection_poll(connection);
}

void pat__connection_watch(pat__connection *connection, bool writable) {
    const int events = UV_READABLE | (writable ? UV_WRITABLE : 0);
    if (connection->watcher && events != connection->watched)
        uv_poll_start(&connection->watcher->handle, events, on_poll);
    connection->watched = events;
}

static void on_watcher_closed(uv_handle_t *handle) {
    pat__reactor *const reactor = ((struct pat__watcher *)handle)->reactor;
    free(handle);
    pat__reactor_release(reactor);
}

static void close_socket(pat__connection *connection) {
    if (connection->watcher)
        uv_close((uv_handle_t *)&connection->watcher->handle, on_watcher_closed);
    pat__tls_free(connection->tls);
    pat__tls_context_release(connection->tls_context);
    if (connection->fd >= 0)
        pat__socket_close(connection->fd);
    connection->watcher = NULL;
    connection->tls = NULL;
    connection->tls_context = NULL;
    connection->fd = -1;
    connection->watched = 0;
    connection->can_wait = false;
}

void pat__connect_stop(pat__connection *connection) {
    pat__resolver_stop(connection->resolver);
    connection->resolver = NULL;
    uv_freeaddrinfo(connection->candidates);
    connection->candidates = connection->next_candidate = NULL;
    close_socket(connection);
}

/* Returns 0 or an errno. */
static int open_socket(pat__connection *connection, const struct sockaddr *address,
                       socklen_t length) {
    pat__reactor *const reactor = connection->reactor;
    connection->fd = pat__socket_open(address, length);
    if (connection->fd < 0)
        return -connection->fd;
    struct pat__watcher *const watcher = malloc(sizeof *watcher);
    const int error =
        watcher ? -uv_poll_init(reactor->loop, &watcher->handle, connection->fd) : ENOMEM;
    if (error) {
        free(watcher);
        return error;
    }
    watcher->reactor = reactor;
    watcher->connection = connection;
    uv_unref((uv_handle_t *)&watcher->handle);
    pat__reactor_retain(reactor);
    connection->watcher = watcher;
    connection->state = PAT__CONNECTING;
    pat__connection_watch(connection, true);
    return 0;
}

static void try_next(pat__connection *connection, int error);

const char *pat__connection_silence(const pat__connection *connection) {
    switch (connection->state) {
    case PAT__RESOLVING:
        return "the host name was not resolved in time";
    case PAT__CONNECTING:
        return "the server has not answered the connection";
    case PAT__TLS_HANDSHAKE:
        return "the server accepted the connection but does not answer; does that port speak TLS?";
    case PAT__HANDSHAKE:
        return "the server accepted the connection but does not answer";
    default:
        return "the server has stopped answering";
    }
}

static void on_timeout(pat__timer *timer) {
    pat__connection *const connection = PAT__CONTAINER_OF(timer, pat__connection, timer);
    if (connection->state == PAT__CONNECTING)
        try_next(connection, ETIMEDOUT);
    else
        pat__connection_fail(connection, PAT_EUNAVAILABLE, "%s",
                             pat__connection_silence(connection));
}

static void time_out_at(pat__connection *connection, int64_t at_ms) {
    pat__timer_start(&connection->reactor->timers, &connection->timer, at_ms, on_timeout);
}

static void begin_stage(pat__connection *connection) {
    connection->last_active_ms = pat__monotonic_ms();
    connection->deadline_ms = connection->last_active_ms + connection->timeout_ms;
    time_out_at(connection, connection->deadline_ms);
}

static void try_next(pat__connection *connection, int error) {
    for (close_socket(connection); connection->next_candidate; close_socket(connection)) {
        const struct addrinfo *const candidate = connection->next_candidate;
        connection->next_candidate = candidate->ai_next;
        error = open_socket(connection, candidate->ai_addr, candidate->ai_addrlen);
        if (error)
            continue;
        /* An address that drops packets must leave time for the ones after it. */
        const int64_t now = pat__monotonic_ms(), left = connection->deadline_ms - now;
        time_out_at(connection,
                    now + (candidate->ai_next ? pat__max(left / 4, SHORTEST_TRY_MS) : left));
        return;
    }
    char text[64];
    pat__connection_fail_later(connection, error == ENOMEM ? PAT_ENOMEM : PAT_EUNAVAILABLE,
                               pat__socket_error_text(error, text, sizeof text));
}

static void on_resolved(pat__connection *connection, int status, struct addrinfo *found) {
    pat_error why;
    connection->resolver = NULL;
    connection->candidates = connection->next_candidate = found;
    pat__reactor_schedule(connection->reactor);
    if (status == 0) {
        begin_stage(connection);
        try_next(connection, EHOSTUNREACH);
        return;
    }
    pat__error(&why, PAT_EUNAVAILABLE, "the host name does not resolve (%s)", gai_strerror(status));
    pat__connection_fail_later(connection, why.status, why.message);
}

static void resolve(pat__connection *connection) {
    struct addrinfo *numeric;
    if (pat__resolve(&connection->address, AI_NUMERICHOST, &numeric) == 0) {
        on_resolved(connection, 0, numeric);
        return;
    }
    connection->resolver = pat__resolver_start(connection, on_resolved);
    if (!connection->resolver)
        pat__connection_fail_later(connection, PAT_EUNAVAILABLE,
                                   "no thread could be started to resolve the host name");
}

void pat__connect_begin(pat__connection *connection) {
    begin_stage(connection);
    if (connection->address.port != 0) {
        resolve(connection);
        return;
    }
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    pat__join(path.sun_path, PAT__PARTS(pat_cstr(connection->address.host)));
    const int error = open_socket(connection, (const struct sockaddr *)&path, sizeof path);
    if (error)
        try_next(connection, error);
}

static void begin_handshake(pat__connection *connection) {
    const pat__reactor *const reactor = connection->reactor;
    pat__credentials *const user =
        connection->handshake.peer == PAT__TO_SENTINEL
            ? pat__credentials_retain(reactor->config->sentinel)
            : pat__secrets_credentials(reactor->secrets, &connection->credentials_generation);
    begin_stage(connection);
    connection->state = PAT__HANDSHAKE;
    connection->is_default_user = user->username.len == 0;
    if (!pat__handshake_write(&connection->handshake, reactor->config, user, &connection->output))
        pat__connection_fail_later(connection, PAT_ENOMEM, "out of memory");
    pat__credentials_release(user);
    if (connection->events->connected)
        connection->events->connected(connection->owner);
    pat__connection_flush(connection);
}

static void continue_tls(pat__connection *connection) {
    const pat__config *const config = connection->reactor->config;
    pat_error why;
    const pat__io io = pat__tls_handshake(connection->tls_context, connection->tls,
                                          connection->address.host, &config->url, &why);
    if (connection->tls_written != pat__tls_bytes_written(connection->tls)) {
        connection->tls_written = pat__tls_bytes_written(connection->tls);
        begin_stage(connection);
    }
    if (io == PAT__IO_DONE)
        begin_handshake(connection);
    else if (io == PAT__IO_FAILED)
        pat__connection_fail(connection, why.status, "%s", why.message);
    else
        pat__connection_watch(connection, io == PAT__IO_NEEDS_WRITE);
}

static void finish_connecting(pat__connection *connection) {
    const int error = pat__socket_connect_result(connection->fd);
    if (error == EINPROGRESS) {
        pat__connection_watch(connection, true);
    } else if (error) {
        try_next(connection, error);
    } else if (!connection->reactor->config->url.tls) {
        begin_handshake(connection);
    } else {
        begin_stage(connection);
        connection->state = PAT__TLS_HANDSHAKE;
        connection->tls_context = pat__secrets_tls(connection->reactor->secrets);
        connection->tls =
            pat__tls_new(connection->tls_context, &connection->fd, connection->address.host);
        if (!connection->tls)
            pat__connection_fail(connection, PAT_ENOMEM, "out of memory");
    }
}

void pat__connect_poll(pat__connection *connection) {
    if (connection->state == PAT__CONNECTING && connection->fd >= 0)
        finish_connecting(connection);
    if (connection->state == PAT__TLS_HANDSHAKE)
        continue_tls(connection);
}
