#include "engine/routing/sentinel.h"

#include "core/clock.h"
#include "core/number.h"

#include <stdlib.h>

enum { POLL_MS = 200, TRUST_MS = 600, PAUSE_MS = 50, LONGEST_WAIT_MS = 750 };

static pat__reactor *reactor_of(const pat__sentinel *sentinel) {
    return sentinel->topology->nodes.reactor;
}

void pat__sentinel_close(pat__sentinel *sentinel) {
    pat__timer_stop(&sentinel->timer);
    for (size_t i = 0; i < sentinel->count; i++)
        pat__sentinel_link_close(&sentinel->links[i]);
    free(sentinel->links);
    free(sentinel->votes);
}

void pat__sentinel_distrust(pat__sentinel *sentinel) {
    sentinel->trusted_ms = sentinel->began_ms = 0;
    sentinel->is_asking = false;
}

bool pat__sentinel_trusts_primary(pat__sentinel *sentinel) {
    const int64_t now = reactor_of(sentinel)->now_ms;
    if (!sentinel->topology->primary)
        return false;
    if (sentinel->trusted_ms != 0 && now - sentinel->trusted_ms > TRUST_MS) {
        if (sentinel->is_asking && now - sentinel->began_ms <= POLL_MS)
            sentinel->trusted_ms = 0;
        else
            pat__sentinel_distrust(sentinel);
    }
    return sentinel->trusted_ms != 0;
}

static void elect(pat__sentinel *sentinel, pat__ballot ballot) {
    pat__topology *const topology = sentinel->topology;
    const pat__node *const primary = topology->primary;
    pat__address replaced;
    ballot.votes = sentinel->votes;
    ballot.count = sentinel->count;
    ballot.unusable =
        primary && !pat__breaker_passes(&primary->health.all) ? &primary->endpoint.address : NULL;
    const bool failed_over = pat__view_elect(topology->view, &ballot, &replaced);
    pat__topology_follow_view(topology);
    if (failed_over)
        pat__monitor_report(
            reactor_of(sentinel)->monitor, &ballot.latest->address,
            (pat_event){.kind = PAT_EVENT_FAILOVER, .detail = pat__address_label(&replaced).text});
}

static void on_answered(pat__sentinel_link *link, const pat__sentinel_vote *answer) {
    pat__sentinel *const sentinel = link->owner;
    pat__sentinel_vote *const vote = &sentinel->votes[link - sentinel->links];
    const pat__sentinel_vote previous = *vote;
    if (!answer)
        return;
    pat__error_clear(&link->failure);
    pat__record_vote(vote, answer);
    if (sentinel->topology->primary)
        elect(sentinel, (pat__ballot){.latest = vote,
                                      .previous = &previous,
                                      .same_connection = link->has_answered});
}

static bool make_links(pat__sentinel *sentinel) {
    const pat__url *const url = &reactor_of(sentinel)->config->url;
    if (!sentinel->links)
        sentinel->links = calloc(url->seed_count, sizeof *sentinel->links);
    if (!sentinel->votes)
        sentinel->votes = calloc(url->seed_count, sizeof *sentinel->votes);
    if (!sentinel->links || !sentinel->votes)
        return false;
    for (; sentinel->count < url->seed_count; sentinel->count++)
        sentinel->links[sentinel->count] =
            (pat__sentinel_link){.reactor = reactor_of(sentinel),
                                 .address = &url->seeds[sentinel->count],
                                 .answered = on_answered,
                                 .owner = sentinel};
    return true;
}

/* Whether it has answered this round's question with an address. */
static bool has_voted(const pat__sentinel *sentinel, size_t index) {
    const pat__sentinel_link *const link = &sentinel->links[index];
    return link->round == sentinel->round && !link->is_asking && link->failure.status == PAT_OK;
}

/* Whether most have just named the primary or, before one is known, the same server. */
static bool has_majority(const pat__sentinel *sentinel) {
    const pat__node *const primary = sentinel->topology->primary;
    for (size_t i = 0; i < (primary ? 1 : sentinel->count); i++) {
        const pat__address *const address =
            primary ? &primary->endpoint.address : &sentinel->votes[i].address;
        size_t agreeing = 0;
        for (size_t j = 0; j < sentinel->count; j++)
            agreeing +=
                has_voted(sentinel, j) && pat__address_equal(&sentinel->votes[j].address, address);
        if (agreeing > sentinel->count / 2)
            return true;
    }
    return false;
}

/* Asks those that have not been asked in this round. Returns until when the round waits for the
 * others, or 0 if it waits for none. One that has been silent before is not waited for. */
static int64_t ask_the_rest(pat__sentinel *sentinel, int64_t now) {
    const int64_t wait_ms = pat__min(LONGEST_WAIT_MS, reactor_of(sentinel)->config->connect_ms / 2);
    int64_t until_ms = 0;
    for (size_t i = 0; i < sentinel->count; i++) {
        pat__sentinel_link *const link = &sentinel->links[i];
        if (!link->is_asking && link->round != sentinel->round) {
            link->round = sentinel->round;
            pat__sentinel_link_ask(link);
        }
        link->is_silent |= link->is_asking && now >= link->asked_ms + wait_ms;
        if (link->is_asking && !link->is_silent)
            until_ms = pat__max(until_ms, link->asked_ms + wait_ms);
    }
    return until_ms;
}

static void fail_round(pat__sentinel *sentinel, int64_t now) {
    const int64_t timeout_ms = reactor_of(sentinel)->config->connect_ms;
    pat_error worst = {0}, silence;
    for (size_t i = 0; i < sentinel->count; i++) {
        const pat__sentinel_link *const link = &sentinel->links[i];
        pat__error(&silence, PAT_EUNAVAILABLE, "%s does not answer",
                   pat__address_label(link->address).text);
        pat__keep_worst(&worst, link->is_asking ? &silence : &link->failure);
    }
    /* A round that took longer was left unattended, and says little about the time between. */
    pat__topology_not_found(sentinel->topology, worst.status != PAT_OK ? &worst : &pat__no_memory,
                            now - sentinel->began_ms <= timeout_ms ? sentinel->began_ms : now);
}

/* Without sentinels there is no failover either, so a known primary is trusted even if none
 * answers. */
static void end_round(pat__sentinel *sentinel, int64_t now) {
    pat__topology *const topology = sentinel->topology;
    sentinel->is_asking = false;
    if (!topology->primary)
        elect(sentinel, (pat__ballot){0});
    if (!topology->primary) {
        fail_round(sentinel, now);
        return;
    }
    /* An answer is as old as its question: an idle client may read it much later. */
    sentinel->trusted_ms = pat__list_empty(&topology->breaker.held) ? sentinel->began_ms : now;
    pat__topology_found(topology);
}

static bool has_any_vote(const pat__sentinel *sentinel) {
    for (size_t i = 0; i < sentinel->count; i++)
        if (sentinel->votes[i].is_given)
            return true;
    return false;
}

/* When the next round is due, or 0 if none is. */
static int64_t next_round_ms(const pat__sentinel *sentinel, bool is_busy, int64_t now) {
    const pat__topology *const topology = sentinel->topology;
    const bool is_wanted = topology->refresh_wanted || !pat__list_empty(&topology->breaker.held);
    if (!is_wanted && !is_busy)
        return 0;
    if (!topology->primary)
        return has_any_vote(sentinel) ? now : pat__max(topology->breaker.next_retry_ms, 1);
    if (sentinel->trusted_ms == 0)
        return now;
    return sentinel->began_ms + (is_wanted ? PAUSE_MS : POLL_MS);
}

static void begin_round(pat__sentinel *sentinel, int64_t now) {
    sentinel->topology->refresh_wanted = false;
    sentinel->round++;
    sentinel->began_ms = now;
    sentinel->is_asking = true;
    if (sentinel->count == 0)
        make_links(sentinel); /* If memory is out, the round ends at once with no answer. */
}

void pat__sentinel_flush(pat__sentinel *sentinel, bool is_busy) {
    pat__reactor *const reactor = reactor_of(sentinel);
    const int64_t now = reactor->now_ms;
    int64_t due_ms = sentinel->is_asking ? 0 : next_round_ms(sentinel, is_busy, now);
    if (due_ms != 0 && due_ms <= now)
        begin_round(sentinel, now);
    if (sentinel->is_asking) {
        due_ms = ask_the_rest(sentinel, now);
        if (due_ms == 0 || has_majority(sentinel)) {
            end_round(sentinel, now);
            due_ms = next_round_ms(sentinel, is_busy, now);
        }
    }
    if (due_ms == 0)
        pat__timer_stop(&sentinel->timer);
    else if (!pat__timer_is_active(&sentinel->timer) || due_ms != sentinel->timer.at_ms)
        pat__timer_start(&reactor->timers, &sentinel->timer, due_ms, NULL);
    for (size_t i = 0; i < sentinel->count; i++)
        reactor->has_background_work |= sentinel->links[i].is_asking;
}
