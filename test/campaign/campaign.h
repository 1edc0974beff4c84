/* campaign - threads and a libuv client work while the servers are mistreated.
 *
 * The campaign itself checks that every operation completes once and in time. What must hold of the
 * data is an invariant: one file of this directory, which registers itself.
 *
 *     INVARIANT(.name = "counters", .begin = begin, .next = next, .settle = settle, .audit = audit)
 *
 * SEED fixes the faults and each worker's choices, but not how they interleave. */
#ifndef CAMPAIGN_H
#define CAMPAIGN_H

#include "support/test.h"

enum { TIMEOUT_MS = 250 };

typedef struct {
    deployment *servers;
    proxy *wire;                /* Before a single server; otherwise NULL. */
    pat_client_options options; /* For more clients, in child processes too. */
    bool data_lost;             /* A fault was of a kind that may lose confirmed writes. */
} campaign;

/* One operation, from when it is made until it is settled. */
typedef struct {
    int64_t subject, amount; /* For the invariant's own use, like result. */
    _Alignas(max_align_t) unsigned char result[512];
    int64_t waits_ms; /* How long the operation may wait on top of its timeout. */
} attempt;

typedef struct invariant {
    const char *name;
    /* Makes handles, and starts whatever threads or processes of its own it needs. */
    void (*begin)(const campaign *c);
    /* Makes an operation, and takes note of its outcome: PAT_OK, PAT_EUNAVAILABLE or PAT_EINDOUBT.
     * Many threads call these at once. Both are NULL if begin starts all the work. */
    pat_op (*next)(attempt *a, rng *random);
    void (*settle)(attempt *a, pat_status status);
    /* Optional: a fault of its own, such as killing a worker. It is called between the others. */
    void (*strike)(rng *random);
    /* Once the faults and the work have ended: checks the servers' data, and undoes begin. */
    void (*audit)(const campaign *c);
    struct invariant *later;
} invariant;

#define INVARIANT(...)                                                  \
    __attribute__((constructor)) static void register_invariant(void) { \
        static invariant entry = {__VA_ARGS__};                         \
        entry.later = invariants;                                       \
        invariants = &entry;                                            \
    }

extern invariant *invariants;

/* A client for the audit, which the caller frees. */
pat_client *patient_client(const campaign *c);

/* What callers were told about their additions to one counter. */
typedef struct {
    _Atomic int64_t confirmed, in_doubt;
} account;

void account_add(account *a, int64_t amount, pat_status status);

/* confirmed <= applied <= confirmed + in doubt. The first half lapses if data was lost. */
void account_audit(const account *a, int64_t applied, const campaign *c, const char *name,
                   size_t index);

/* faults.c: readies the servers; then applies every fault that suits them, once, in random order.
 */
void faults_prepare(campaign *c);
void faults_round(campaign *c, rng *random);

/* workers.c */
typedef struct workforce workforce;

workforce *workers_start(const campaign *c);

/* Waits until every worker has had new successes. */
void workers_await_progress(workforce *w);

/* Lets running operations complete, checks the clients' statistics, and frees w. Returns a line
 * that sums up the outcomes. */
const char *workers_stop(workforce *w);

#endif
