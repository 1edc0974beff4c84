/* A probe finds out whether a server would serve commands, over a new connection and without
 * risking any caller's. */
#ifndef PAT__PROBE_H
#define PAT__PROBE_H

#include "engine/net/connection.h"

typedef struct {
    bool writes;        /* The server must accept writes. */
    bool asks_cluster;  /* It must say that its cluster is up. */
    int64_t timeout_ms; /* For each stage. */
} pat__probe_options;

/* The command that it last sent. The middle two are for a user who may not run EVAL. */
typedef enum {
    PAT__PROBE_EVAL,
    PAT__PROBE_LOAD,
    PAT__PROBE_EVALSHA,
    PAT__PROBE_CLUSTER
} pat__probe_stage;

typedef struct pat__probe pat__probe;

/* failure is NULL if it passed. A fault that waiting would not mend, such as a wrong password, also
 * passes, so that commands fail with that cause. */
typedef void pat__probe_done_fn(pat__probe *probe, const pat_error *failure);

/* Zeroed, it is not running. */
struct pat__probe {
    pat__connection *connection; /* NULL unless it is running. */
    pat__probe_options options;
    int64_t asked_ms; /* When it began, or last sent a command. */
    pat__probe_stage stage;
    pat__probe_done_fn *done;
    pat__timer timer;
};

/* Returns false if memory is out. */
bool pat__probe_start(pat__probe *probe, pat__reactor *reactor, const pat__address *address,
                      pat__probe_options options, pat__probe_done_fn *done);

/* Ends it, if it is running, without calling done. */
void pat__probe_stop(pat__probe *probe);

#endif
