#include "engine/routing/election.h"

#include "core/number.h"

static bool names(const pat__sentinel_vote *vote, const pat__address *address) {
    return vote->is_given && pat__address_equal(&vote->address, address);
}

size_t pat__count_sentinel_votes(const pat__sentinel_vote *votes, size_t count,
                                 const pat__address *address) {
    size_t named = 0;
    for (size_t i = 0; i < count; i++)
        named += names(&votes[i], address);
    return named;
}

static size_t support_for(const pat__ballot *ballot, const pat__sentinel_vote *vote) {
    return pat__count_sentinel_votes(ballot->votes, ballot->count, &vote->address);
}

static bool is_stale(const pat__primary *primary, const pat__address *address) {
    for (size_t i = 0; i < pat__min_size(primary->stale_count, PAT__REMEMBERED_PRIMARIES); i++)
        if (pat__address_equal(&primary->stale[i], address))
            return true;
    return false;
}

static void mark_stale(pat__primary *primary, const pat__address *address) {
    if (!is_stale(primary, address))
        primary->stale[primary->stale_count++ % PAT__REMEMBERED_PRIMARIES] = *address;
}

static bool have_different_epochs(int64_t a, int64_t b) {
    return a != PAT__NO_EPOCH && b != PAT__NO_EPOCH && a != b;
}

static bool beats(const pat__ballot *ballot, const pat__sentinel_vote *a,
                  const pat__sentinel_vote *b) {
    return have_different_epochs(a->epoch, b->epoch)
               ? a->epoch > b->epoch
               : support_for(ballot, a) > support_for(ballot, b);
}

static bool choose_first(pat__primary *primary, const pat__ballot *ballot) {
    const pat__sentinel_vote *const end = ballot->votes + ballot->count, *best = NULL;
    for (const pat__sentinel_vote *vote = ballot->votes; vote < end; vote++)
        if (vote->is_given && (!best || beats(ballot, vote, best)))
            best = vote;
    if (!best)
        return false;
    *primary = (pat__primary){.is_known = true, .address = best->address, .epoch = best->epoch};
    for (const pat__sentinel_vote *vote = ballot->votes; vote < end; vote++)
        if (vote->is_given && !names(vote, &best->address) && beats(ballot, best, vote))
            mark_stale(primary, &vote->address);
    return true;
}

/* For a vote that names another server than the primary. */
static bool is_newer(const pat__primary *primary, const pat__ballot *ballot) {
    const pat__sentinel_vote *const vote = ballot->latest;
    const bool has_majority = support_for(ballot, vote) > ballot->count / 2;
    const bool is_unusable =
        ballot->unusable && pat__address_equal(ballot->unusable, &primary->address);
    const bool has_moved_on = names(ballot->previous, &primary->address);
    if (has_majority &&
        is_unusable) /* Sentinels that were set up anew count epochs from 0 again. */
        return true;
    if (have_different_epochs(vote->epoch, primary->epoch))
        return vote->epoch > primary->epoch;
    if (is_stale(primary, &vote->address))
        return has_moved_on && ballot->same_connection;
    return has_moved_on || has_majority || is_unusable;
}

bool pat__elect(pat__primary *primary, const pat__ballot *ballot) {
    const pat__sentinel_vote *const vote = ballot->latest;
    if (!primary->is_known)
        return choose_first(primary, ballot);
    if (!vote)
        return false;
    if (names(vote, &primary->address)) {
        primary->epoch = pat__max(primary->epoch, vote->epoch);
        return false;
    }
    if (!is_newer(primary, ballot)) {
        if (pat__count_sentinel_votes(ballot->votes, ballot->count, &primary->address) >
            ballot->count / 2)
            mark_stale(primary, &vote->address);
        return false;
    }
    mark_stale(primary, &primary->address);
    primary->address = vote->address;
    primary->epoch = vote->epoch;
    return true;
}
