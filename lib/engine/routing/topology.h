/* Which servers there are: one, a primary that sentinels name, or a cluster. For the last two a
 * scout asks one candidate after another, over a connection of its own. */
#ifndef PAT__TOPOLOGY_H
#define PAT__TOPOLOGY_H

#include "core/op.h"
#include "engine/routing/breaker.h"

typedef struct pat__node pat__node;

typedef struct {
    pat__connection *connection;
    size_t candidate, tried;
    int64_t budget_ms; /* For each candidate. It grows while none answers in time. */
    int64_t asked_ms;
    unsigned doubts;
    bool wanted, asking;
    pat_error failure; /* The most telling one of this round. */
    pat__timer timer;
} pat__scout;

typedef struct {
    pat__topology_kind kind;
    pat__list nodes;
    pat__node *primary; /* In a cluster: the node for commands without a known slot. */
    pat__node **slots;
    pat__gate gate; /* For commands that cannot be routed yet. */
    pat__scout scout;

    /* Sentinel. */
    int64_t trusted_ms; /* When the primary was last known to be right. */
    int64_t held_ms;    /* Since when commands wait for that to be confirmed. */
    bool unreachable;
    pat__timer poll, hold;
} pat__topology;

void pat__topology_init(pat__engine *engine);
void pat__topology_close(pat__engine *engine);

/* Whether commands can be routed now. If not, the scout is sent out. */
bool pat__topology_usable(pat__engine *engine);

/* The node for a slot, once the topology is usable. NULL if memory is out. */
pat__node *pat__topology_node(pat__engine *engine, int slot);

/* Moves the scout and every node along. */
void pat__topology_flush(pat__engine *engine);

/* A server has answered the handshake, which may show that it is part of a cluster. */
void pat__topology_greeted(pat__node *node, const pat__connection *connection);

/* Something suggests that the topology has changed. If urgent, commands wait for the answer. */
void pat__topology_doubt(pat__engine *engine, bool urgent);

/* Lets the commands at the gate be routed. */
void pat__topology_release(pat__engine *engine);

/* scout.c */
void pat__scout_flush(pat__engine *engine);
void pat__scout_close(pat__engine *engine);

/* cluster.c and sentinel.c: each reads its answer, or says what is wrong with it. */
bool pat__cluster_learn(pat__engine *engine, const pat__connection *source, const redisReply *reply,
                        pat_error *err);
bool pat__sentinel_learn(pat__engine *engine, const pat__connection *source,
                         const redisReply *reply, pat_error *err);

bool pat__sentinel_usable(pat__engine *engine);
void pat__sentinel_poll(pat__engine *engine);
void pat__sentinel_unreachable(pat__engine *engine);

typedef struct {
    pat__node *node;
    int slot;
} pat__redirect;

/* Reads a MOVED or ASK from a node, and learns from a MOVED. */
bool pat__cluster_redirect(pat__node *from, const redisReply *error, pat__redirect *target,
                           pat_error *err);

#endif
