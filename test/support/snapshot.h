/* snapshot - a copy of all the data in a deployment's primaries, to compare and to put back. */
#ifndef SUPPORT_SNAPSHOT_H
#define SUPPORT_SNAPSHOT_H

#include "topology.h"

enum { MAX_SNAPSHOT_KEYS = 256 };

typedef struct {
    redisContext *primary;
    redisReply *name, *dump;
    int64_t expires_ms; /* Unix time, or -1. */
} saved_key;

typedef struct {
    saved_key keys[MAX_SNAPSHOT_KEYS]; /* In order of name. */
    size_t count;
} snapshot;

/* Connects to the primaries that the functions below work on. */
void snapshot_connect(const deployment *servers);
void snapshot_disconnect(void);

/* Those connections, from index 0 up, and then NULL. */
redisContext *snapshot_primary(size_t index);

void snapshot_take(snapshot *out);
void snapshot_free(snapshot *self);

/* Makes the primaries hold exactly these keys. */
void snapshot_restore(const snapshot *self);

/* The key of the same name in self, or NULL. */
const saved_key *snapshot_find(const snapshot *self, const saved_key *key);

/* Returns a key that was created, changed or deleted between the two, or NULL. With ignore_drafts,
 * a new key does not count if it expires. */
const saved_key *snapshot_difference(const snapshot *before, const snapshot *after,
                                     bool ignore_drafts);

#endif
