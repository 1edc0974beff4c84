/* topology - the ways to arrange servers. Each lives in a topology_<name>.c, which registers it:
 *
 *     static void start(deployment *d) { ... }
 *     TOPOLOGY(single, .start = start)
 *
 * Pattern suites use fixture.h instead. Suites about one topology start their own deployment, which
 * they may then break. */
#ifndef SUPPORT_TOPOLOGY_H
#define SUPPORT_TOPOLOGY_H

#include "server.h"

#include <patterns/client.h>

enum { MAX_SERVERS = 16 };

typedef struct {
    const struct topology *topology;
    pat_client_options options;   /* What a client needs to reach it: the URL, TLS files. */
    server *servers[MAX_SERVERS]; /* Every process: primaries, replicas and sentinels. */
    size_t server_count;
    pid_t proxy_pid; /* A process in front of the servers, or 0. */
} deployment;

typedef struct topology {
    const char *name;
    /* Starts the servers with deployment_add(), sets options, and waits until all is in service. */
    void (*start)(deployment *d);
    /* Returns the primary that holds key. NULL if there is only one primary. */
    server *(*owner)(const deployment *d, pat_str key);
    struct topology *next;
} topology;

#define TOPOLOGY(word, ...)                                          \
    __attribute__((constructor)) static void register_##word(void) { \
        static topology entry = {.name = #word, __VA_ARGS__};        \
        topology_register(&entry);                                   \
    }

void topology_register(topology *entry);

/* Starts the topology of this name. */
deployment *deployment_start(const char *name);

/* Kills its servers and frees it. NULL is ignored. */
void deployment_free(deployment *d);

/* Starts one more server, which d owns. */
server *deployment_add(deployment *d, const server_options *options);

/* Asks the servers that are not stopped or frozen which of them are primaries now, and returns how
 * many. */
size_t deployment_primaries(const deployment *d, server *out[MAX_SERVERS]);

/* Returns the primary that holds key now. */
server *deployment_owner(const deployment *d, pat_str key);

#endif
