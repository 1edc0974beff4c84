#include "client.h"

#include "log.h"

#include <poll.h>
#include <sys/mman.h>

enum { HOLD_TIMER_MS = 60000, CLOSE_POLL_MS = 10, CLOSE_POLLS = 20 };

static struct {
    pat_async *client;
    ngx_connection_t *watcher; /* nginx watches a descriptor only as part of a connection. */
    ngx_uint_t holds;
    ngx_event_t hold_timer;
} worker;

pat_async *ngx_patterns_client(void) {
    return worker.client;
}

/* An exiting worker waits for timers, not for connections, and the client's own deadlines are not
 * nginx's timers. So one timer runs for as long as there are holds. */
static void set_hold_timer(ngx_event_t *timer) {
    ngx_add_timer(timer, HOLD_TIMER_MS);
}

void ngx_patterns_hold_worker(void) {
    if (worker.holds++ == 0)
        set_hold_timer(&worker.hold_timer);
}

void ngx_patterns_release_worker(void) {
    if (--worker.holds == 0)
        ngx_del_timer(&worker.hold_timer);
}

typedef struct {
    int fd;
    u_char path[sizeof "/proc/self/fd/" + NGX_INT_T_LEN];
} memory_file;

/* The library takes TLS files by path, and a worker may have no right to open them. So it makes a
 * file in memory of what the master read. Sets *path, unless no file was named. */
static bool open_copy(const ngx_patterns_file *file, memory_file *copy, const char **path) {
    if (!file->path)
        return true;
    copy->fd = memfd_create("patterns", MFD_CLOEXEC);
    if (copy->fd < 0 ||
        write(copy->fd, file->content.data, file->content.len) != (ssize_t)file->content.len) {
        ngx_log_error(NGX_LOG_EMERG, ngx_cycle->log, ngx_errno, "patterns: cannot copy \"%s\"",
                      file->path);
        return false;
    }
    ngx_sprintf(copy->path, "/proc/self/fd/%d%Z", copy->fd);
    *path = (const char *)copy->path;
    return true;
}

static pat_async *new_client(const ngx_patterns_server *server) {
    pat_client_options options = server->options;
    options.on_event = ngx_patterns_log_event;
    memory_file copies[] = {{.fd = -1}, {.fd = -1}, {.fd = -1}};
    pat_async *client = NULL;
    if (open_copy(&server->tls_ca, &copies[0], &options.tls_ca_file) &&
        open_copy(&server->tls_cert, &copies[1], &options.tls_cert_file) &&
        open_copy(&server->tls_key, &copies[2], &options.tls_key_file)) {
        pat_error err;
        client = pat_async_new_embedded(&options, &err);
        if (!client)
            ngx_log_error(NGX_LOG_EMERG, ngx_cycle->log, 0, "patterns: %s", err.message);
    }
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++)
        if (copies[i].fd >= 0)
            close(copies[i].fd);
    return client;
}

static void on_readable(ngx_event_t *event) {
    (void)event;
    pat_async_dispatch(worker.client);
}

static void on_ping(const pat_error *outcome, void *arg) {
    (void)arg;
    ngx_patterns_log_outcome(ngx_cycle->log, outcome);
}

ngx_int_t ngx_patterns_client_open(ngx_cycle_t *cycle) {
    const ngx_patterns_main_conf *const conf =
        ngx_http_cycle_get_module_main_conf(cycle, ngx_http_patterns_module);
    if (!conf || !conf->server || ngx_process == NGX_PROCESS_HELPER)
        return NGX_OK;
    worker.hold_timer = (ngx_event_t){.handler = set_hold_timer, .log = cycle->log};
    worker.client = new_client(conf->server);
    if (worker.client)
        worker.watcher = ngx_get_connection(pat_async_fd(worker.client), cycle->log);
    if (!worker.watcher)
        return NGX_ERROR;
    worker.hold_timer.data = worker.watcher; /* nginx's debug log expects a connection. */
    worker.watcher->read->log = worker.watcher->write->log = cycle->log;
    worker.watcher->read->handler = on_readable;
    if (ngx_add_event(worker.watcher->read, NGX_READ_EVENT, NGX_LEVEL_EVENT) != NGX_OK)
        return NGX_ERROR;
    /* Connects before the first request, and puts a wrong address or password in the log. */
    return pat_start(worker.client, pat_ping(), on_ping, NULL) ? NGX_OK : NGX_ERROR;
}

static void on_closed(void *arg) {
    (void)arg;
    worker.client = NULL;
}

void ngx_patterns_client_close(ngx_cycle_t *cycle) {
    (void)cycle;
    if (!worker.watcher)
        return;
    struct pollfd readable = {.fd = worker.watcher->fd, .events = POLLIN};
    ngx_del_event(worker.watcher->read, NGX_READ_EVENT, 0);
    ngx_free_connection(worker.watcher);
    worker.watcher->fd = -1; /* Or nginx would report a socket left open. */
    worker.watcher = NULL;

    /* Closing waits for the replies to what was sent. Nobody needs them now, so a frozen server is
     * not worth the whole timeout. */
    pat_async_close(worker.client, on_closed, NULL);
    for (int i = 0; worker.client && i < CLOSE_POLLS; i++)
        if (poll(&readable, 1, CLOSE_POLL_MS) > 0)
            pat_async_dispatch(worker.client);
}
