/* Which node serves what, in one engine: one server, the primary that sentinels name, or a cluster.
 * It follows the client's view. cluster.c and sentinel.c find out what is new. */
#ifndef PAT__TOPOLOGY_H
#define PAT__TOPOLOGY_H

#include "engine/routing/node.h"
#include "engine/routing/view.h"

typedef struct {
    pat__topology_kind kind;
    pat__nodes nodes;
    pat__node *primary; /* In a cluster: the node for commands without a known slot. */
    pat__node **slots;
    int64_t changed_ms; /* When a slot last changed its owner. */
    int64_t dropped_ms; /* When a node last lost all its slots, or a redirect suggested so. */
    pat__view *view;
    unsigned generation; /* The view's, when it was last followed. */

    /* It holds commands until they can be routed. It opens only if no server was ever known. */
    pat__breaker breaker;
    bool refresh_wanted;
} pat__topology;

void pat__topology_init(pat__topology *topology, pat__reactor *reactor, pat__view *view,
                        const pat__node_events *events);
void pat__topology_close(pat__topology *topology);

/* Takes up what the view has learned since the last call. */
void pat__topology_follow_view(pat__topology *topology);

/* The node for a slot, once commands can be routed. NULL if memory is out. */
pat__node *pat__topology_node(pat__topology *topology, int slot);

/* Takes ownership of a map that source gave, and shares it through the view. Returns false if
 * memory is out. With a NULL map, which stands for one that the user may not read, slots are
 * learned from redirects, and only those of failing nodes are forgotten. */
bool pat__topology_set_slots(pat__topology *topology, pat__slot_map *map,
                             const pat__address *source);

/* A server that was taken for the only one is part of a cluster. Returns whether that is news. */
bool pat__topology_found_cluster(pat__topology *topology);

/* Reads a MOVED or ASK that came from asked, and learns from a MOVED. Returns the node that it
 * names, or NULL with err. */
pat__node *pat__topology_redirect(pat__topology *topology, const pat__address *asked,
                                  const redisReply *error, bool *is_ask, pat_error *err);

/* An attempt to find the servers, which began at since_ms, has succeeded or failed. */
void pat__topology_found(pat__topology *topology);
void pat__topology_not_found(pat__topology *topology, const pat_error *why, int64_t since_ms);

/* Of the failures of one attempt, keeps the most telling in kept, which starts out as PAT_OK. */
static inline void pat__keep_worst(pat_error *kept, const pat_error *why) {
    if (kept->status == PAT_OK || kept->status == PAT_EUNAVAILABLE)
        *kept = *why;
}

#endif
