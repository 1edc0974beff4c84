/* One server and the lines to it. */
#ifndef PAT__NODE_H
#define PAT__NODE_H

#include "engine/pipeline/pipeline.h"
#include "engine/routing/breaker.h"

struct pat__node {
    pat__link link;
    pat__engine *engine;
    pat__address address;
    bool wanted; /* The topology points here. Otherwise it is freed when its lines have closed. */
    pat__gate gate;
    pat__line *shared;
    pat__list lines;
    pat__list borrowers; /* Commands that wait for a line of their own. */
    struct pat__feed *feed;
    int first_slot; /* In the last cluster map; PAT__NO_SLOT if it owned none. */
};

/* Finds or makes the node at an address, and marks it wanted. NULL if memory is out. */
pat__node *pat__node_at(pat__engine *engine, const pat__address *address);

/* Connects, writes and tidies as needed. Frees an unwanted node that has become idle. */
void pat__node_flush(pat__node *node);

/* Gives the commands that wait here back to be routed again. */
void pat__node_unqueue(pat__node *node);

/* The topology no longer points here. */
void pat__node_drop(pat__node *node);

void pat__node_free(pat__node *node);

/* What lines report. */
void pat__node_connected(pat__node *node, pat__line *line);
void pat__node_disconnected(pat__node *node, bool was_ready, const pat_error *why);
void pat__node_distrust(pat__node *node, const char *reason);
void pat__node_misplaced(pat__node *node, pat__line *line); /* It is not the primary we want. */

#endif
