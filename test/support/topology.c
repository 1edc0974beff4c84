#include "topology.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

static topology *topologies;

void topology_register(topology *entry) {
    entry->next = topologies;
    topologies = entry;
}

deployment *deployment_start(const char *name) {
    const char *known = "";
    for (const topology *t = topologies; t; t = t->next) {
        if (strcmp(t->name, name) == 0) {
            deployment *d = allocate(sizeof *d);
            d->topology = t;
            t->start(d);
            return d;
        }
        known = text("%s %s", known, t->name);
    }
    fatal("there is no topology \"%s\"; choose from:%s", name, known);
}

void deployment_free(deployment *d) {
    if (d && d->proxy_pid > 0 && kill(d->proxy_pid, SIGKILL) == 0)
        waitpid(d->proxy_pid, NULL, 0);
    for (size_t i = 0; d && i < d->server_count; i++)
        server_free(d->servers[i]);
    free(d);
}

server *deployment_add(deployment *d, const server_options *options) {
    if (d->server_count == MAX_SERVERS)
        fatal("a deployment has at most %d servers", MAX_SERVERS);
    server *added = server_start(options);
    d->servers[d->server_count++] = added;
    return added;
}

static bool is_primary(const server *s) {
    if (!server_is_answering(s) || s->sentinel)
        return false;
    redisReply *role = server_command(s, "ROLE");
    bool primary = role->elements > 0 && strcmp(role->element[0]->str, "master") == 0;
    reply_discard(role);
    return primary;
}

size_t deployment_primaries(const deployment *d, server *out[MAX_SERVERS]) {
    size_t count = 0;
    for (size_t i = 0; i < d->server_count; i++)
        if (is_primary(d->servers[i]))
            out[count++] = d->servers[i];
    return count;
}

server *deployment_owner(const deployment *d, pat_str key) {
    if (d->topology->owner)
        return d->topology->owner(d, key);
    server *primaries[MAX_SERVERS];
    size_t count = deployment_primaries(d, primaries);
    if (count != 1)
        fatal("expected one primary, found %zu", count);
    return primaries[0];
}
