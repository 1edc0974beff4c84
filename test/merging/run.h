/* One run of a random sequence of operations, and all that could be seen of it. */
#ifndef MERGING_RUN_H
#define MERGING_RUN_H

#include "family.h"

#include "support/snapshot.h"

typedef struct {
    const family *const *families;
    size_t family_count;
    const snapshot *data; /* What the run starts from. */
    rng random;
    const char *user; /* With the password "secret". */
    bool server_full;
    bool damages; /* Raw commands may delete and overwrite the keys of patterns. */
} scenario;

typedef struct {
    const char *what; /* An operation's code, or a key. */
    pat_status status;
    record seen;
} observation;

enum { PIPELINES = 3, PIPELINE_LENGTH = 60, OPERATIONS = PIPELINES * PIPELINE_LENGTH };

/* The outcome of each operation, then each key, then the outcome of each probe. */
typedef struct {
    observation items[OPERATIONS + MAX_SNAPSHOT_KEYS + 64];
    size_t count;
    uint64_t fused;
} transcript;

/* Restores the data and runs the operations on a new client. The caller frees the transcript. */
transcript *run_scenario(const scenario *self, bool pipelined);

/* Runs count random operations on db, whatever their outcomes. */
void run_some(const scenario *self, rng *random, size_t count);

#endif
