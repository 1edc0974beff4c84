#include "proxy_link.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MAX_LINKS = 2048 };

struct proxy {
    int port, listener, wakeup;
    pthread_t thread;

    pthread_mutex_t lock; /* Guards all below. */
    struct sockaddr_un target;
    proxy_rules rules;
    proxy_link *links[MAX_LINKS];
    size_t link_count;
    bool cutting, stopping;
};

static void accept_clients(proxy *p) {
    const int on = 1;
    int client;
    while ((client = accept4(p->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        p->rules.counts.connections++;
        (void)setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        int upstream = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (upstream < 0 || p->link_count == MAX_LINKS)
            fatal("the proxy has too many connections");
        proxy_link *link = link_new(client, upstream, &p->rules);
        if (connect(upstream, (const struct sockaddr *)&p->target, sizeof p->target) == 0)
            p->links[p->link_count++] = link;
        else
            link_free(link);
    }
}

static void pump_links(proxy *p) {
    size_t kept = 0;
    for (size_t i = 0; i < p->link_count; i++) {
        if (!p->cutting && link_pump(p->links[i], &p->rules))
            p->links[kept++] = p->links[i];
        else
            link_free(p->links[i]);
    }
    p->link_count = kept;
    p->rules.counts.open = (int64_t)kept;
    p->cutting = false;
}

/* Sleeps, without the lock, until there may be something to do. */
static void await_work(proxy *p) {
    struct pollfd fds[2 + 2 * MAX_LINKS] = {{.fd = p->listener, .events = POLLIN},
                                            {.fd = p->wakeup, .events = POLLIN}};
    nfds_t count = 2;
    bool soon = false;
    for (size_t i = 0; i < p->link_count; i++, count += 2)
        soon |= link_watch(p->links[i], &p->rules, &fds[count]);

    pthread_mutex_unlock(&p->lock);
    eventfd_t wakeups;
    (void)poll(fds, count, soon ? 1 : -1);
    (void)eventfd_read(p->wakeup, &wakeups);
    pthread_mutex_lock(&p->lock);
}

static void *serve(void *arg) {
    proxy *p = arg;
    sigset_t all; /* A test's signals are meant for the library's callers. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);

    pthread_mutex_lock(&p->lock);
    while (!p->stopping) {
        accept_clients(p);
        pump_links(p);
        await_work(p);
    }
    p->cutting = true;
    pump_links(p);
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

static struct sockaddr_un address_of(const server *target) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", target->socket_path);
    return address;
}

proxy *proxy_start(const server *target) {
    proxy *p = allocate(sizeof *p);
    p->target = address_of(target);

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    p->wakeup = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    p->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (p->wakeup < 0 || p->listener < 0 ||
        bind(p->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(p->listener, MAX_LINKS) != 0 ||
        getsockname(p->listener, (struct sockaddr *)&address, &size) != 0)
        fatal("the proxy cannot listen: %s", strerror(errno));
    p->port = ntohs(address.sin_port);

    pthread_mutex_init(&p->lock, NULL);
    if (pthread_create(&p->thread, NULL, serve, p) != 0)
        fatal("cannot start the proxy's thread");
    return p;
}

/* Makes a change under the lock, and has the proxy's thread look at it. */
#define CHANGE(p, assignment)                \
    do {                                     \
        pthread_mutex_lock(&(p)->lock);      \
        (assignment);                        \
        pthread_mutex_unlock(&(p)->lock);    \
        (void)eventfd_write((p)->wakeup, 1); \
    } while (0)

void proxy_free(proxy *p) {
    if (!p)
        return;
    CHANGE(p, p->stopping = true);
    pthread_join(p->thread, NULL);
    pthread_mutex_destroy(&p->lock);
    close(p->listener);
    close(p->wakeup);
    free(p);
}

int proxy_port(const proxy *p) {
    return p->port;
}

const char *proxy_url(const proxy *p) {
    return text("redis://127.0.0.1:%d", p->port);
}

void proxy_inject(proxy *p, proxy_fault fault) {
    if (fault.times == 0)
        fault.times = 1;
    CHANGE(p, p->rules.fault = fault);
}

static bool is_cutting(proxy *p) {
    pthread_mutex_lock(&p->lock);
    bool cutting = p->cutting;
    pthread_mutex_unlock(&p->lock);
    return cutting;
}

void proxy_cut(proxy *p) {
    CHANGE(p, p->cutting = true);
    WAIT_UNTIL(!is_cutting(p));
}

void proxy_hold(proxy *p) {
    CHANGE(p, p->rules.holding = true);
}

void proxy_release(proxy *p) {
    CHANGE(p, (p->rules.holding = false, p->rules.releases++));
}

void proxy_delay(proxy *p, int64_t delay_ms) {
    CHANGE(p, p->rules.delay_ms = delay_ms);
}

void proxy_trickle(proxy *p, bool on) {
    CHANGE(p, p->rules.trickling = on);
}

void proxy_blackhole(proxy *p, bool on) {
    CHANGE(p, p->rules.blackhole = on);
}

void proxy_silence(proxy *p) {
    CHANGE(p, p->rules.silences++);
}

void proxy_retarget(proxy *p, const server *target) {
    CHANGE(p, p->target = address_of(target));
}

void proxy_manage(proxy *p, tag_policy policy) {
    CHANGE(p, (p->rules.managed = true, p->rules.tags = policy));
}

proxy_counts proxy_count(proxy *p) {
    pthread_mutex_lock(&p->lock);
    proxy_counts counts = p->rules.counts;
    pthread_mutex_unlock(&p->lock);
    return counts;
}
