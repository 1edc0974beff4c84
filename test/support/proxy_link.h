/* One connection through the proxy. Private to proxy.c. */
#ifndef SUPPORT_PROXY_LINK_H
#define SUPPORT_PROXY_LINK_H

#include "proxy.h"

#include <poll.h>

/* The settings and counters that all links of a proxy share. */
typedef struct {
    proxy_fault fault;
    bool holding, trickling, blackhole;
    int64_t delay_ms;
    int64_t releases; /* Calls of proxy_release() so far. */
    int64_t silences; /* Calls of proxy_silence() so far. */
    bool managed;
    tag_policy tags;
    proxy_counts counts;
} proxy_rules;

typedef struct proxy_link proxy_link;

/* Takes over both sockets. */
proxy_link *link_new(int client_fd, int server_fd, const proxy_rules *rules);
void link_free(proxy_link *link);

/* Moves what can be moved without blocking. Returns false once the link should be freed. */
bool link_pump(proxy_link *link, proxy_rules *rules);

/* Says what to poll for. Returns true if the link also needs a turn when a little time has passed.
 */
bool link_watch(const proxy_link *link, const proxy_rules *rules, struct pollfd fds[2]);

#endif
