/* Sends one request to all servers of a quorum in parallel, and counts their answers. */
#ifndef PAT__VOTE_H
#define PAT__VOTE_H

#include "services/redlock/quorum.h"

typedef struct {
    /* Builds the operation for one server, which votes yes if it sets result->held. It may be
     * called on another thread, while the caller of pat__vote() is blocked. */
    pat_op (*build)(const void *arg, pat_lease *result);
    const void *arg;
    int64_t timeout_ms;
    size_t enough_answers; /* If not 0, this many answers decide it, whatever they are. */
} pat__vote_request;

typedef struct {
    size_t yes, no;
    pat_error failure; /* The first, if there was one. */
} pat__votes;

/* Blocks until all servers have answered or failed, or until shortly after the vote is decided:
 * when a majority has said yes, or has answered and too many have said no. */
void pat__vote(pat__quorum *quorum, const pat__vote_request *request, pat__votes *votes);

static inline size_t pat__majority(size_t count) {
    return count / 2 + 1;
}

#endif
