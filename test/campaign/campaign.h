/* campaign - threads and a libuv client work while the servers suffer faults.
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

/* The servers of a run, which decide its faults. Faults that weaken an invariant have scenarios of
 * their own, so that the others check it in full. */
typedef enum {
    SINGLE = 1 << 0,         /* One server that saves every write, behind a proxy. */
    MANAGED = 1 << 1,        /* One server behind the proxy of a managed service. */
    MOVING_ADDRESS = 1 << 2, /* A primary and a replica, behind a proxy that follows the primary. */
    SENTINEL = 1 << 3,
    CLUSTER = 1 << 4,
    ELECTING_CLUSTER = 1 << 5, /* A cluster that replaces a frozen primary by itself. */
} scenario;

typedef struct {
    scenario scenario;
    deployment *servers;
    proxy *proxy;               /* NULL for Sentinel and clusters. */
    pat_client_options options; /* For more clients, in child processes too. */
    bool data_lost;             /* A fault was of a kind that may lose confirmed writes. */
    bool stale_reads; /* A fault was of a kind that may leave clients reading a replica. */
} campaign;

/* One operation, from next() until settle(). */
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
    void (*disrupt)(rng *random);
    /* Once the faults and the work have ended: checks the servers' data, and undoes begin. */
    void (*audit)(const campaign *c);
    struct invariant *next_invariant;
} invariant;

#define INVARIANT(...)                                                  \
    __attribute__((constructor)) static void register_invariant(void) { \
        static invariant entry = {__VA_ARGS__};                         \
        entry.next_invariant = invariants;                              \
        invariants = &entry;                                            \
    }

extern invariant *invariants;

/* A client with a long timeout, which the caller frees. */
pat_client *audit_client(const campaign *c);

/* What callers were told about their additions to one counter. */
typedef struct {
    _Atomic int64_t confirmed, in_doubt;
} account;

void account_add(account *a, int64_t amount, pat_status status);

/* Checks that confirmed <= applied <= confirmed + in doubt; if data was lost, only the second. */
void account_audit(const account *a, int64_t applied, const campaign *c, const char *name,
                   size_t index);

/* faults.c: applies every fault that suits the scenario, once, in random order. */
void faults_round(campaign *c, rng *random);

/* outage.c: starts an outage of the primary that holds outage_key, and checks that once a client
 * knows of it, its calls return at once. Then it ends the outage, and waits for that client to
 * recover. */
extern const char outage_key[];
void check_outage(const campaign *c, void (*set_outage)(const campaign *c, bool on));

/* workers.c */
typedef struct worker_set worker_set;

worker_set *workers_start(const campaign *c);

/* Waits until every worker has had new successes. */
void workers_await_progress(worker_set *w);

/* Lets running operations complete, checks the clients' statistics, and frees w. Returns a line
 * that sums up the outcomes. */
const char *workers_stop(worker_set *w);

#endif
