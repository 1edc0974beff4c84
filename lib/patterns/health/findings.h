/* Turning one server's settings into findings. */
#ifndef PAT__FINDINGS_H
#define PAT__FINDINGS_H

#include "patterns/health.h"

enum { PAT__MAX_FINDINGS = 16 };

/* What a server is going through, which the report shows only as findings. */
typedef struct {
    bool saving_fails;
    bool lacks_replicas; /* It has fewer than min-replicas-to-write. */
    bool cluster_down;
    bool migrating;       /* A slot is moving to or from it... */
    bool migration_stuck; /* ...and was so at an earlier look too. */
} pat__server_state;

/* Writes up to PAT__MAX_FINDINGS findings, whose texts are static, and returns how many. */
size_t pat__health_evaluate(const pat_server_health *server, const pat__server_state *state,
                            unsigned uses, pat_finding *findings);

#endif
