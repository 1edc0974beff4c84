/* An HTTP server on libevent that admits five requests a minute from each address.
 * Usage: server [--port N] */
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <patterns.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { TOO_MANY_REQUESTS = 429 };

static struct event_base *base;
static struct event *watcher;
static pat_async *db;
static pat_ratelimit *limiter;

/* Lives until the callback, even if the browser goes away. So does libevent's request. */
typedef struct {
    struct evhttp_request *request;
    pat_verdict verdict;
} check;

static void on_checked(const pat_error *outcome, void *arg) {
    check *const self = arg;
    char buffer[256];
    pat_headers headers;
    if (outcome->status != PAT_OK) {
        fprintf(stderr, "%s\n", outcome->message);
        evhttp_send_reply(self->request, HTTP_SERVUNAVAIL, NULL, NULL);
    } else {
        pat_ratelimit_headers(limiter, &self->verdict, PAT_HEADERS_X, buffer, sizeof buffer,
                              &headers, NULL);
        for (size_t i = 0; i < headers.count; i++)
            evhttp_add_header(evhttp_request_get_output_headers(self->request),
                              headers.fields[i].name.ptr, headers.fields[i].value.ptr);
        evbuffer_add_printf(evhttp_request_get_output_buffer(self->request), "%s\n",
                            self->verdict.allowed ? "Hello" : "Slow down");
        evhttp_send_reply(self->request, self->verdict.allowed ? HTTP_OK : TOO_MANY_REQUESTS, NULL,
                          NULL);
    }
    free(self);
}

static void on_request(struct evhttp_request *request, void *arg) {
    (void)arg;
    pat_address_text text;
    const pat_str peer = pat_address_subject(
        evhttp_connection_get_addr(evhttp_request_get_connection(request)), &text);
    check *const self = malloc(sizeof *self);
    if (self) {
        self->request = request;
        if (pat_start(db, pat_ratelimit_check(limiter, peer, 1, &self->verdict), on_checked, self))
            return;
    }
    free(self);
    evhttp_send_reply(request, HTTP_SERVUNAVAIL, NULL, NULL);
}

static void on_readable(evutil_socket_t fd, short events, void *arg) {
    (void)fd, (void)events, (void)arg;
    pat_async_dispatch(db);
}

/* Every check has been answered by now. The delay lets libevent write those answers. */
static void on_closed(void *arg) {
    (void)arg;
    event_free(watcher);
    db = NULL;
    event_base_loopexit(base, &(struct timeval){.tv_usec = 100000});
}

static void on_signal(evutil_socket_t number, short events, void *arg) {
    (void)number, (void)events, (void)arg;
    pat_async_close(db, on_closed, NULL);
}

static _Noreturn void die(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(EXIT_FAILURE);
}

static void listen_on(struct evhttp *http, uint16_t port) {
    struct evhttp_bound_socket *const bound =
        evhttp_bind_socket_with_handle(http, "127.0.0.1", port);
    struct sockaddr_in address = {0};
    if (!bound || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address,
                              &(socklen_t){sizeof address}) != 0)
        die("cannot listen on that port");
    evhttp_set_gencb(http, on_request, NULL);
    fprintf(stderr, "Listening on http://127.0.0.1:%d/\n", ntohs(address.sin_port));
}

int main(int argc, char **argv) {
    const pat_client_options server = {.url = getenv("REDIS_URL")};
    const pat_ratelimit_options five_a_minute = {.name = "example:libevent",
                                                 .algorithm = PAT_SLIDING_WINDOW,
                                                 .limit = 5,
                                                 .window_ms = 60000};
    pat_error err;
    limiter = pat_ratelimit_new(&five_a_minute, &err);
    db = limiter ? pat_async_new_embedded(&server, &err) : NULL;
    if (!db)
        die(err.message);

    base = event_base_new();
    if (!base)
        die("cannot make an event loop");
    watcher = event_new(base, pat_async_fd(db), EV_READ | EV_PERSIST, on_readable, NULL);
    struct event *const terminate = evsignal_new(base, SIGTERM, on_signal, NULL);
    struct evhttp *const http = evhttp_new(base);
    if (!watcher || !terminate || !http || event_add(watcher, NULL) || event_add(terminate, NULL))
        die("cannot set up the event loop");
    signal(SIGPIPE, SIG_IGN); /* libevent's own writes would raise it. */
    listen_on(http, argc == 3 ? (uint16_t)strtoul(argv[2], NULL, 10) : 8080);
    event_base_dispatch(base);

    evhttp_free(http);
    event_free(terminate);
    event_base_free(base);
    pat_ratelimit_free(limiter);
    return EXIT_SUCCESS;
}
