/* Which primary to believe in when sentinels disagree. It does no I/O.
 *
 * A sentinel that is cut off goes on naming the old primary, which may well be up. Each failover
 * has a higher epoch than the last, so the highest wins. Where the ACL hides epochs, the order of
 * configurations is inferred from what each sentinel has said before. */
#ifndef PAT__ELECTION_H
#define PAT__ELECTION_H

#include "engine/net/url.h"

enum { PAT__NO_EPOCH = -1, PAT__REMEMBERED_PRIMARIES = 4 };

/* The latest answer of one sentinel. */
typedef struct {
    bool is_given;
    pat__address address;
    int64_t epoch;
    pat__address former_address; /* What it named before it began to name address. */
    int64_t former_epoch;
} pat__sentinel_vote;

typedef struct {
    bool is_known;
    pat__address address;
    int64_t epoch;
    pat__address stale[PAT__REMEMBERED_PRIMARIES]; /* Former primaries, and those outvoted. */
    size_t stale_count;                            /* Ever added; the oldest are overwritten. */
} pat__primary;

/* What is known when a sentinel has just answered. */
typedef struct {
    const pat__sentinel_vote *votes; /* One for each sentinel in the URL. */
    size_t count;
    const pat__sentinel_vote
        *latest; /* The one of them that has just come. Unused for the first choice. */
    const pat__sentinel_vote *previous; /* What that sentinel said before. */
    bool same_connection;         /* So it was the same sentinel, even behind a load balancer. */
    const pat__address *unusable; /* A primary that cannot be reached or is a replica, or NULL. */
} pat__ballot;

/* Takes the address and epoch of a sentinel's answer into its vote, which starts out zeroed. */
void pat__record_vote(pat__sentinel_vote *vote, const pat__sentinel_vote *answer);

/* Updates primary, and returns whether its address has changed. If none is known yet, it chooses
 * among all votes. */
bool pat__elect(pat__primary *primary, const pat__ballot *ballot);

#endif
