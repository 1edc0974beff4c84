#include "loops.h"

#include "support/expect.h"

#include <event2/event.h>
#include <glib-unix.h>
#include <sys/epoll.h>

static void (*readable)(void);

/* epoll */

static int epoll_fd, watched_fd;

static void open_epoll(int fd, void (*on_readable)(void), uint32_t events) {
    readable = on_readable;
    watched_fd = fd;
    epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    EXPECT_INT(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = events}), 0);
}

static void open_level(int fd, void (*on_readable)(void)) {
    open_epoll(fd, on_readable, EPOLLIN);
}

static void open_edge(int fd, void (*on_readable)(void)) {
    open_epoll(fd, on_readable, EPOLLIN | EPOLLET);
}

static void unwatch_epoll(void) {
    EXPECT_INT(epoll_ctl(epoll_fd, EPOLL_CTL_DEL, watched_fd, NULL), 0);
}

static void run_epoll(int most_ms) {
    struct epoll_event event;
    if (epoll_wait(epoll_fd, &event, 1, most_ms) == 1)
        readable();
}

static void close_epoll(void) {
    close(epoll_fd);
}

/* libevent */

static struct event_base *base;
static struct event *watcher;

static void on_libevent(evutil_socket_t fd, short what, void *arg) {
    (void)fd, (void)arg;
    if (what & EV_READ)
        readable();
}

static void open_libevent(int fd, void (*on_readable)(void)) {
    readable = on_readable;
    base = event_base_new();
    watcher = event_new(base, fd, EV_READ | EV_PERSIST, on_libevent, NULL);
    EXPECT_INT(event_add(watcher, NULL), 0);
}

static void unwatch_libevent(void) {
    EXPECT_INT(event_del(watcher), 0);
    event_free(watcher);
}

static void run_libevent(int most_ms) {
    struct event *const timer = evtimer_new(base, on_libevent, NULL);
    evtimer_add(timer, (&(struct timeval){most_ms / 1000, most_ms % 1000 * 1000L}));
    EXPECT_INT(event_base_loop(base, EVLOOP_ONCE), 0);
    event_free(timer);
}

static void close_libevent(void) {
    event_base_free(base);
}

/* GLib */

static guint source;

static gboolean on_glib(gint fd, GIOCondition condition, gpointer arg) {
    (void)fd, (void)arg;
    EXPECT_INT(condition, G_IO_IN);
    readable();
    return G_SOURCE_CONTINUE;
}

static gboolean on_glib_timer(gpointer arg) {
    (void)arg;
    return G_SOURCE_CONTINUE;
}

static void open_glib(int fd, void (*on_readable)(void)) {
    readable = on_readable;
    source = g_unix_fd_add(fd, G_IO_IN, on_glib, NULL);
}

static void unwatch_glib(void) {
    EXPECT(g_source_remove(source));
}

static void run_glib(int most_ms) {
    const guint timer = g_timeout_add((guint)most_ms, on_glib_timer, NULL);
    g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
}

static void close_glib(void) {
    EXPECT(!g_main_context_find_source_by_id(NULL, source));
}

const event_loop event_loops[LOOPS] = {
    [EPOLL_LEVEL] = {open_level, unwatch_epoll, run_epoll, close_epoll},
    [EPOLL_EDGE] = {open_edge, unwatch_epoll, run_epoll, close_epoll},
    [LIBEVENT] = {open_libevent, unwatch_libevent, run_libevent, close_libevent},
    [GLIB] = {open_glib, unwatch_glib, run_glib, close_glib},
};
