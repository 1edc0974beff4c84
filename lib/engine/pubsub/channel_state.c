#include "engine/pubsub/channel_state.h"

enum { DENIED_RETRY_MS = 5000 };

pat__channel *pat__channel_find(const pat__channels *channels, pat__channel_kind kind,
                                pat_str name) {
    for (pat__table_entry *at = pat__table_bucket(&channels->table, pat__hash(name)); at;
         at = at->next)
        if (pat__channel_of(at)->kind == kind && pat__equal(pat__channel_of(at)->name, name))
            return pat__channel_of(at);
    return NULL;
}

void pat__channel_unassign(pat__channel *channel) {
    if (channel->state == PAT__DENIED) /* Its pause is over. */
        pat__timer_stop(&channel->timer);
    channel->state = PAT__UNASSIGNED;
    channel->connection = NULL;
    pat__list_move(&channel->channels->unassigned, &channel->link);
    pat__reactor_schedule(channel->channels->router->reactor);
}

void pat__channel_notify(pat__channel *channel, const pat__channel_event *event) {
    PAT__EACH (at, &channel->listeners) {
        pat__listener *const listener = PAT__CONTAINER_OF(at, pat__listener, link);
        if (event->what != PAT__DELAYED || listener->wants_delays)
            listener->on_event(listener, event);
    }
}

void pat__channel_interrupt(pat__channel *channel, const pat_error *why) {
    pat__channels *const channels = channel->channels;
    pat__reactor *const reactor = channels->router->reactor;
    const bool was_active = channel->state == PAT__ACTIVE || channel->state == PAT__RESUBSCRIBING;
    pat__channel_unassign(channel);
    if (!pat__timer_is_active(&channels->retry))
        pat__reactor_start_timer(reactor, &channels->retry,
                                 pat__reactor_backoff_ms(reactor, channels->consec_failures++),
                                 NULL);
    if (why)
        pat__channel_notify(
            channel, &(pat__channel_event){.what = was_active ? PAT__INTERRUPTED : PAT__DELAYED,
                                           .why = why});
}

static void on_denied_retry(pat__timer *timer) {
    pat__channel_unassign(PAT__CONTAINER_OF(timer, pat__channel, timer));
}

void pat__channel_deny(pat__channel *channel, const pat_error *why) {
    channel->state = PAT__DENIED;
    channel->connection = NULL;
    pat__list_remove(&channel->link);
    pat__reactor_start_timer(channel->channels->router->reactor, &channel->timer, DENIED_RETRY_MS,
                             on_denied_retry);
    pat__channel_notify(channel, &(pat__channel_event){.what = PAT__REJECTED, .why = why});
}
