#include "engine/routing/election.h"

#include "core/number.h"

static bool names(const pat__sentinel_vote *vote, const pat__address *address) {
    return vote->is_given && pat__address_equal(&vote->address, address);
}

void pat__record_vote(pat__sentinel_vote *vote, const pat__sentinel_vote *answer) {
    if (vote->is_given && !names(vote, &answer->address)) {
        vote->former_address = vote->address;
        vote->former_epoch = vote->epoch;
    }
    vote->is_given = true;
    vote->address = answer->address;
    vote->epoch = answer->epoch;
}

static size_t support_for(const pat__ballot *ballot, const pat__address *address) {
    size_t named = 0;
    for (size_t i = 0; i < ballot->count; i++)
        named += names(&ballot->votes[i], address);
    return named;
}

static bool has_majority(const pat__ballot *ballot, const pat__address *address) {
    return support_for(ballot, address) > ballot->count / 2;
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
               : support_for(ballot, &a->address) > support_for(ballot, &b->address);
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

/* Sentinels that were set up anew count epochs from 0 again. They differ from those that are cut
 * off in that they knew the present configuration, or that none is left who does. */
static bool were_set_up_anew(const pat__primary *primary, const pat__ballot *ballot) {
    const pat__address *const address = &ballot->latest->address;
    size_t moved = 0;
    for (const pat__sentinel_vote *vote = ballot->votes; vote < ballot->votes + ballot->count;
         vote++)
        moved += names(vote, address) &&
                 pat__address_equal(&vote->former_address, &primary->address) &&
                 !have_different_epochs(vote->former_epoch, primary->epoch);
    return moved > ballot->count / 2 || support_for(ballot, address) == ballot->count;
}

/* For a vote that names another server than the primary. */
static bool is_newer(const pat__primary *primary, const pat__ballot *ballot) {
    const pat__sentinel_vote *const vote = ballot->latest;
    const bool is_unusable =
        ballot->unusable && pat__address_equal(ballot->unusable, &primary->address);
    const bool has_moved_on = names(ballot->previous, &primary->address);
    if (is_unusable && were_set_up_anew(primary, ballot))
        return true;
    if (have_different_epochs(vote->epoch, primary->epoch))
        return vote->epoch > primary->epoch;
    if (is_stale(primary, &vote->address))
        return has_moved_on && ballot->same_connection;
    return has_moved_on || has_majority(ballot, &vote->address) ||
           (is_unusable && !has_majority(ballot, &primary->address));
}

/* For a vote that names the primary. If all do, their highest epoch counts even if it is lower, or
 * the failovers of sentinels that were set up anew would be taken for old ones. */
static void update_epoch(pat__primary *primary, const pat__ballot *ballot) {
    int64_t highest = PAT__NO_EPOCH;
    for (size_t i = 0; i < ballot->count; i++)
        highest = pat__max(highest, ballot->votes[i].epoch);
    const bool is_unanimous = ballot->count > 1 && highest != PAT__NO_EPOCH &&
                              support_for(ballot, &primary->address) == ballot->count;
    primary->epoch = is_unanimous ? highest : pat__max(primary->epoch, ballot->latest->epoch);
}

bool pat__elect(pat__primary *primary, const pat__ballot *ballot) {
    const pat__sentinel_vote *const vote = ballot->latest;
    if (!primary->is_known)
        return choose_first(primary, ballot);
    if (!vote)
        return false;
    if (names(vote, &primary->address)) {
        update_epoch(primary, ballot);
        return false;
    }
    if (!is_newer(primary, ballot)) {
        if (has_majority(ballot, &primary->address))
            mark_stale(primary, &vote->address);
        return false;
    }
    mark_stale(primary, &primary->address);
    primary->address = vote->address;
    primary->epoch = vote->epoch;
    return true;
}
