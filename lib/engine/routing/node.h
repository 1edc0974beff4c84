/* A node is one server: the commands that wait for it, its connections and its health. */
#ifndef PAT__NODE_H
#define PAT__NODE_H

#include "engine/pipeline/pool.h"
#include "engine/pipeline/shared.h"
#include "engine/routing/health.h"

typedef struct pat__node pat__node;
typedef struct pat__nodes pat__nodes;

/* What a node has found out, that may matter beyond it. */
typedef enum {
    PAT__NODE_IN_CLUSTER,
    PAT__NODE_CROSS_SLOT, /* It wants all keys of a call in one slot. */
    PAT__NODE_FAILING,    /* It cannot be reached, or says that it cannot serve. */
    PAT__NODE_SILENT,
    PAT__NODE_LOST,     /* Its connection has closed. */
    PAT__NODE_REPLACED, /* Its connections lead to a server that is no longer the right one. */
} pat__node_event;

/* What nodes report to the router. */
typedef struct {
    void (*event)(pat__node *node, pat__node_event event);
    /* These take over commands: some that were not sent, one that was, and one that got MOVED or
     * ASK. */
    void (*reroute)(pat__nodes *nodes, pat__list *commands);
    void (*resend)(pat__nodes *nodes, pat__command *command, pat__when when);
    void (*redirect)(pat__node *node, pat__command *command, const redisReply *error);
} pat__node_events;

/* All nodes of an engine. */
struct pat__nodes {
    pat__reactor *reactor;
    const pat__node_events *events;
    pat__list all;
    pat__workspace workspace;
};

struct pat__node {
    pat__link link;
    pat__nodes *nodes;
    pat__endpoint endpoint;
    bool wanted; /* The topology points here. Otherwise it is freed when its connections close. */
    int first_slot; /* In the last slot map; PAT__NO_SLOT if it owned none. */

    pat__list queue;
    pat__shared *shared; /* NULL until it is needed. */
    pat__list retired;   /* Former shared connections, kept while a caller waits for a reply. */
    pat__pool pool;
    pat__health health;

    bool was_primary;
    bool has_answered;     /* Since its shared connection was last lost. */
    bool needs_shared;     /* Even though the queue is empty. */
    int64_t first_late_ms; /* Since when all replies have come after the timeout; or 0. */
    int64_t reported_ms;   /* When it last reported that it is failing. */
};

static inline pat__node *pat__node_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__node, link);
}

/* Finds or makes the node at an address, and marks it wanted. NULL if memory is out. */
pat__node *pat__node_get(pat__nodes *nodes, const pat__address *address);

/* No operation may be waiting for it. */
void pat__node_free(pat__node *node);

/* Queues a command, unless a breaker holds or fails it. Returns false if it failed. */
bool pat__node_enqueue(pat__node *node, pat__command *command);

/* Connects, writes and tidies up. Frees an unwanted node that has become idle. */
void pat__node_flush(pat__node *node);

/* Gives the commands that wait here back to the router. */
void pat__node_unqueue(pat__node *node);

/* The topology no longer points here. What may be sent again goes back to the router at once. */
void pat__node_drop(pat__node *node);

/* Whether its server is failing, or has turned out to be a replica. */
bool pat__node_is_unusable(const pat__node *node);

#endif
