/* health - whether the servers are set up for what the application keeps in them. */
#ifndef PATTERNS_HEALTH_H
#define PATTERNS_HEALTH_H

#include "core.h"

PAT_BEGIN_DECLS

/* What the application relies on. Combine them with |. */
typedef enum {
    PAT_USE_SESSIONS = 1,     /* Needs noeviction. */
    PAT_USE_RATE_LIMITS = 2,  /* Survives eviction, which gives a subject its quota back. */
    PAT_USE_LEADERBOARDS = 4, /* And plain counters and sets. They should be saved, not evicted. */
    PAT_USE_LOCKS = 8,        /* Needs noeviction. */
    PAT_USE_QUEUES = 16,      /* And streams. Needs noeviction, and should be saved. */
    PAT_USE_BILLING = 32      /* Needs noeviction, and appendfsync always or confirmed writes. */
} pat_use;

/* How the client reaches its servers. */
typedef enum { PAT_TOPOLOGY_SINGLE, PAT_TOPOLOGY_SENTINEL, PAT_TOPOLOGY_CLUSTER } pat_topology;

/* The value of a number that the server hides. Hidden text is empty. */
#define PAT_UNKNOWN (-1)

/* One primary, or whichever server a plain URL leads to. */
typedef struct {
    pat_str address; /* Of a cluster node; otherwise empty. */
    pat_str server;  /* "redis" or "valkey". */
    pat_str version;
    bool is_primary;
    pat_str eviction_policy;
    int64_t used_memory; /* Bytes, like the next two. */
    int64_t max_memory;  /* 0: no limit. */
    int64_t headroom;    /* INT64_MAX without a limit. */
    int64_t append_only; /* 1 or 0. */
    pat_str append_fsync;
    int64_t snapshots; /* 1 if it saves them on a schedule, else 0. */
    int64_t replicas;  /* Connected now. */
    uint64_t reserved[16];
} pat_server_health;

/* How much a finding matters. */
typedef enum {
    PAT_FINDING_UNKNOWN, /* The server hides what would settle it. */
    PAT_FINDING_WARNING, /* It works, at a risk that should be chosen knowingly. */
    PAT_FINDING_PROBLEM  /* A guarantee does not hold. */
} pat_severity;

/* Something to know or to mend. */
typedef struct {
    pat_severity severity;
    unsigned uses; /* Which of the named uses it concerns; 0 if it concerns any. */
    size_t server; /* An index into the report's servers. */
    pat_str text;  /* Plain words: what is so, what follows and what to do. */
    uint64_t reserved[4];
} pat_finding;

/* A report. It owns its arrays and strings: free them with pat_health_clear(). */
typedef struct {
    bool healthy; /* No finding is a problem. */
    pat_topology topology;
    const pat_server_health *servers;
    size_t server_count;
    const pat_finding *findings;
    size_t finding_count;
    uint64_t reserved[8];
} pat_health;

/* Reads the settings of every primary and judges them for uses, a combination of pat_use. It
 * changes nothing, and succeeds also where INFO or CONFIG is forbidden. If a cluster is moving a
 * slot, it looks again after half a second, to see whether the move is stuck. */
PAT_MUST_USE pat_op pat_health_check(unsigned uses, pat_health *out);

/* Frees what report owns and zeroes it. Safe on a zeroed report and on NULL. */
void pat_health_clear(pat_health *report);

PAT_END_DECLS
#endif
