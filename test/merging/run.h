/* One run of a random sequence of operations, and all that could be seen of it. */
#ifndef MERGING_RUN_H
#define MERGING_RUN_H

#include "family.h"

#include "support/snapshot.h"

/* The ACL user that runs the operations. */
#define MERGING_USER "merging"
#define MERGING_PASSWORD "secret"

typedef struct {
    const char *name;
    const family *const *families;
    size_t family_count;
    bool damages; /* Some keys hold junk, and raw commands delete and overwrite others. */
    bool bursts;  /* One call is repeated up to more times than one command can serve. */
    bool server_full;

    /* What each run starts from. */
    snapshot data;
    int64_t clock_ms;
    rng random;
} scenario;

/* Makes random data, and sets the last three fields. The caller frees data. */
void prepare_scenario(scenario *self, rng *random);

typedef struct {
    const char *what; /* An operation's code, or a key. */
    pat_error outcome;
    record seen;
} observation;

enum { OPERATIONS = 300, MAX_PROBES = 64 };

/* The outcome of each operation, then each key, then the outcome of each probe. */
typedef struct {
    observation items[OPERATIONS + MAX_SNAPSHOT_KEYS + MAX_PROBES];
    size_t count;
    uint64_t fused;
} transcript;

typedef enum { PIPELINED, ONE_BY_ONE, ON_A_CONTEXT } run_mode;

/* Restores the data and runs the operations on a new connection. The caller frees the result. */
transcript *run_operations(const scenario *self, run_mode mode);

/* The same, and then reads the keys and runs the probes. */
transcript *run_scenario(const scenario *self, run_mode mode);

#endif
