/* Asking several independent servers one question at once, from a blocking call. */
#ifndef PAT__QUORUM_H
#define PAT__QUORUM_H

#include "patterns/redlock.h"

/* A loop with an engine for each server. One thread uses it at a time. */
typedef struct pat__quorum pat__quorum;

pat__quorum *pat__quorum_new(pat_client *const *servers, size_t count, pat_error *err);
bool pat__quorum_inherited(const pat__quorum *quorum); /* From before a fork: not to be touched. */
void pat__quorum_free(pat__quorum *quorum);

typedef struct {
    /* Builds one server's operation, which sets ballot->held to vote yes. */
    pat_op (*ask)(const void *arg, pat_lease *ballot);
    const void *arg;
    int64_t timeout_ms;
    size_t enough_answers; /* If not 0, it ends at so many, without waiting for a verdict. */
} pat__question;

typedef struct {
    size_t yes, no;
    pat_error failure; /* The first, if there was one. */
} pat__votes;

/* Returns once a majority has said yes or cannot, and the rest have had a moment more. */
void pat__quorum_ask(pat__quorum *quorum, const pat__question *question, pat__votes *votes);

static inline size_t pat__majority(size_t count) {
    return count / 2 + 1;
}

#endif
