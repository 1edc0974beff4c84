#include "engine/pubsub/connection.h"

#include "core/clock.h"
#include "core/number.h"

#include <stdlib.h>

enum { SILENT_REPEAT_MS = 250, REFRESH_DELAY_MS = 50 };

struct pat__pubsub_connection {
    pat__link link;
    pat__channels *channels;
    pat__connection *connection;
    pat__list pending; /* Channels that await a reply, in order: errors do not name a channel. */
    pat__list active;
    pat__timer heartbeat, watchdog;
    int64_t heartbeat_ms;
    int64_t expecting_since_ms;
    bool pinged;            /* The next reply answers a PING, sent while nothing was pending. */
    bool is_authenticating; /* The reply to AUTH is due, and the old subscriptions still deliver. */
};

static const struct {
    const char *subscribe, *unsubscribe, *message;
} verbs[] = {[PAT__PLAIN_CHANNEL] = {"subscribe", "unsubscribe", "message"},
             [PAT__PATTERN_CHANNEL] = {"psubscribe", "punsubscribe", "pmessage"},
             [PAT__SHARD_CHANNEL] = {"ssubscribe", "sunsubscribe", "smessage"}};

static pat__pubsub_connection *connection_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__pubsub_connection, link);
}

static pat__topology *topology_of(const pat__pubsub_connection *self) {
    return &self->channels->router->topology;
}

static pat__pubsub_connection *find(const pat__channels *channels, const pat__address *address) {
    PAT__EACH (at, &channels->connections)
        if (pat__address_equal(&connection_at(at)->connection->address, address))
            return connection_at(at);
    return NULL;
}

static pat__channel *oldest_pending(pat__pubsub_connection *self) {
    return pat__list_empty(&self->pending) ? NULL : pat__channel_at(self->pending.next);
}

static bool is_expecting(const pat__pubsub_connection *self) {
    return self->pinged || !pat__list_empty(&self->pending);
}

static void forget(pat__channel *unsubscribed) {
    pat__list_remove(&unsubscribed->link);
    free(unsubscribed);
}

static void close_connection(pat__pubsub_connection *self, const pat_error *why) {
    const bool refused = !self->connection->was_ready && !pat__channel_may_retry(why);
    pat__list_remove(&self->link);
    pat__connection_close(self->connection);
    pat__timer_stop(&self->heartbeat);
    pat__timer_stop(&self->watchdog);
    pat__list_move_all(&self->active, &self->pending);
    PAT__EACH (at, &self->active) {
        if (pat__channel_at(at)->state == PAT__UNSUBSCRIBING)
            forget(pat__channel_at(at));
        else
            (refused ? pat__channel_deny : pat__channel_interrupt)(pat__channel_at(at), why);
    }
    free(self);
}

static void on_closed(void *owner, const pat_error *why) {
    pat__pubsub_connection *const self = owner;
    topology_of(self)->refresh_wanted = true;
    close_connection(self, why);
}

static void send_subscribe(pat__pubsub_connection *self, const pat__channel *channel) {
    pat__connection_send(self->connection,
                         PAT__PARTS(pat_cstr(verbs[channel->kind].subscribe), channel->name));
}

static void on_ready(void *owner) {
    pat__pubsub_connection *const self = owner;
    const bool found_cluster = pat__connection_server(self->connection)->in_cluster &&
                               pat__topology_found_cluster(topology_of(self));
    PAT__EACH (at, &self->pending) {
        if (found_cluster) /* Each channel has its own node there. */
            pat__channel_interrupt(pat__channel_at(at), NULL);
        else
            send_subscribe(self, pat__channel_at(at));
    }
}

static void on_pong(pat__pubsub_connection *self) {
    pat__channel *const oldest = oldest_pending(self);
    if (self->pinged)
        self->pinged = false;
    else if (oldest && oldest->state == PAT__UNSUBSCRIBING)
        forget(oldest);
}

/* A subscribed connection may not send AUTH. So it leaves all channels, authenticates and joins
 * them again. All that is one write, which the server usually runs without a break, so messages are
 * seldom missed. */
static void authenticate(pat__pubsub_connection *self) {
    bool has_left[PAT__COUNT(verbs)] = {false};
    PAT__EACH (at, &self->active) {
        const pat__channel_kind kind = pat__channel_at(at)->kind;
        if (!has_left[kind])
            pat__connection_send(self->connection, PAT__PARTS(pat_cstr(verbs[kind].unsubscribe)));
        has_left[kind] = true;
    }
    pat__connection_authenticate(self->connection);
    self->is_authenticating = true;
    PAT__EACH (at, &self->active) {
        pat__channel_at(at)->state = PAT__RESUBSCRIBING;
        pat__list_move(&self->pending, at);
        send_subscribe(self, pat__channel_at(at));
    }
}

/* Returns false while AUTH has to wait for replies. No channel may be added then: the old user may
 * be denied it, and a stream of new channels would put AUTH off for ever. */
static bool authenticate_if_due(pat__pubsub_connection *self) {
    if (self->connection->state != PAT__READY ||
        !pat__connection_has_old_credentials(self->connection))
        return true;
    if (is_expecting(self))
        return false;
    authenticate(self);
    return true;
}

/* reply is NULL if the server has refused without one. */
static void on_auth_reply(pat__pubsub_connection *self, const redisReply *reply) {
    const bool refused = !reply || pat__reply_is_error(reply);
    if (reply && refused && !pat__reply_has_code(reply, "WRONGPASS")) {
        /* The error may belong to an UNSUBSCRIBE, so replies may be out of step. Reconnect. */
        pat__connection_fail(self->connection, PAT_EUNAVAILABLE, "it could not authenticate again");
        return;
    }
    self->is_authenticating = false;
    PAT__EACH (at, &self->pending)
        if (pat__channel_at(at)->state == PAT__RESUBSCRIBING) {
            pat__channel_at(at)->state = PAT__SUBSCRIBING;
            pat__channel_notify(pat__channel_at(at),
                                &(pat__channel_event){.what = PAT__INTERRUPTED});
        }
    if (refused)
        pat__connection_note_auth_refusal(self->connection, reply);
}

static void on_error(pat__pubsub_connection *self, const redisReply *error) {
    pat__channel *const oldest = oldest_pending(self);
    const pat__error_class refusal = pat__classify_error(error);
    bool is_ask;
    pat_error why;
    pat__describe_server_error(error, &why);
    if (self->pinged || !oldest || oldest->state == PAT__UNSUBSCRIBING) {
        if (refusal != PAT__MOVED && refusal != PAT__NOT_PRIMARY) /* Those answer SUNSUBSCRIBE. */
            on_pong(self);
    } else if (pat__error_is_final(error) ||
               (refusal == PAT__MOVED &&
                !pat__topology_redirect(topology_of(self), &self->connection->address, error,
                                        &is_ask, &why))) {
        pat__channel_deny(oldest, &why);
    } else {
        pat__channel_interrupt(oldest, refusal == PAT__MOVED ? NULL : &why);
    }
}

static void on_refresh_due(pat__timer *timer) {
    PAT__CONTAINER_OF(timer, pat__channels, refresh)->router->topology.refresh_wanted = true;
}

/* A demoted node ends its shard subscriptions, but accepts them again without a redirect. It then
 * gets their messages over the cluster bus, which can lose them, so the slot map is fetched again.
 * The delay lets all nodes learn of the failover, and the new primary receive the old one's last
 * messages, which a subscriber there would get a second time. */
static void refresh_soon(pat__channels *channels) {
    if (!pat__timer_is_active(&channels->refresh))
        pat__reactor_start_timer(channels->router->reactor, &channels->refresh, REFRESH_DELAY_MS,
                                 on_refresh_due);
}

/* Handles a message, or the confirmation of a subscribe or unsubscribe. Returns false if the reply
 * is none of these for this kind of channel. */
static bool on_push(pat__pubsub_connection *self, pat__channel_kind kind, pat_str verb,
                    const redisReply *reply) {
    static const pat_error moved = {PAT_EUNAVAILABLE, "the channel's slot has moved", {0}};
    const bool is_message = pat__equal(verb, pat_cstr(verbs[kind].message));
    pat__channel_event event = {.what = is_message ? PAT__MESSAGE : PAT__SUBSCRIBED};
    pat_str name;
    if (self->is_authenticating && pat__equal(verb, pat_cstr(verbs[kind].unsubscribe)))
        return true;
    if (!pat__reply_unpack(reply, "ss+", &verb, &name))
        return false;
    pat__channel *channel = pat__channel_find(self->channels, kind, name);
    channel = channel && channel->connection == self ? channel : NULL;
    const bool active = channel && channel->state == PAT__ACTIVE;

    if (is_message) {
        if (reply->elements < 3 ||
            !pat__reply_text(reply->element[reply->elements - 2], &event.channel) ||
            !pat__reply_text(reply->element[reply->elements - 1], &event.payload))
            return false;
        if (active || (channel && channel->state == PAT__RESUBSCRIBING))
            pat__channel_notify(channel, &event);
    } else if (pat__equal(verb, pat_cstr(verbs[kind].subscribe))) {
        if (!channel || channel != oldest_pending(self))
            return false;
        if (self->is_authenticating)
            on_auth_reply(self, NULL);
        channel->state = PAT__ACTIVE;
        self->channels->consec_failures = 0;
        pat__list_move(&self->active, &channel->link);
        PAT__EACH (at, &channel->listeners)
            pat__pubsub_set_heartbeat(self,
                                      PAT__CONTAINER_OF(at, pat__listener, link)->heartbeat_ms);
        pat__channel_notify(channel, &event);
    } else if (!pat__equal(verb, pat_cstr(verbs[kind].unsubscribe))) {
        return false;
    } else if (active) { /* We did not ask for this. */
        refresh_soon(self->channels);
        pat__channel_interrupt(channel, &moved);
    }
    return true;
}

static void on_reply(void *owner, redisReply *reply) {
    pat__pubsub_connection *const self = owner;
    pat_str verb = {0};
    bool understood = pat__reply_is_error(reply);
    pat__timer_stop(&self->watchdog);
    if (self->is_authenticating && reply->type != REDIS_REPLY_ARRAY) {
        understood = true;
        on_auth_reply(self, reply);
    } else if (understood) {
        on_error(self, reply);
    } else if (pat__reply_text(reply, &verb) || pat__reply_unpack(reply, "s+", &verb)) {
        understood = pat__equal_nocase(verb, PAT__LIT("pong"));
        if (understood)
            on_pong(self);
        for (size_t kind = 0; !understood && kind < PAT__COUNT(verbs); kind++)
            understood = on_push(self, (pat__channel_kind)kind, verb, reply);
    }
    freeReplyObject(reply);
    if (!understood)
        pat__connection_fail(self->connection, PAT_EPROTOCOL,
                             "a reply to a subscription made no sense");
}

/* Returns NULL if memory is out. */
static pat__pubsub_connection *open_connection(pat__channels *channels,
                                               const pat__address *address) {
    static const pat__connection_events events = {NULL, on_ready, on_reply, on_closed};
    pat__reactor *const reactor = channels->router->reactor;
    pat__pubsub_connection *const self = calloc(1, sizeof *self);
    if (self)
        self->connection = pat__connection_new(reactor, address, PAT__TO_SERVER,
                                               reactor->config->connect_ms, &events, self);
    if (!self || !self->connection) {
        free(self);
        return NULL;
    }
    self->channels = channels;
    pat__list_init(&self->pending);
    pat__list_init(&self->active);
    pat__list_init(&self->link);
    pat__list_move(&channels->connections, &self->link);
    return self;
}

bool pat__pubsub_subscribe(pat__channel *channel, const pat__address *address) {
    pat__pubsub_connection *self = find(channel->channels, address);
    if (!self && !(self = open_connection(channel->channels, address)))
        return false;
    if (!authenticate_if_due(self))
        return true;
    channel->state = PAT__SUBSCRIBING;
    channel->connection = self;
    pat__list_move(&self->pending, &channel->link);
    if (self->connection->state == PAT__READY)
        send_subscribe(self, channel);
    return true;
}

/* The answer to SUNSUBSCRIBE cannot be told from the server's own notice that a slot has moved, so
 * a PING marks where it ends. */
void pat__pubsub_unsubscribe(pat__channel *channel) {
    pat__pubsub_connection *const self = channel->connection;
    channel->state = PAT__UNSUBSCRIBING;
    pat__list_move(&self->pending, &channel->link);
    pat__connection_send(self->connection,
                         PAT__PARTS(pat_cstr(verbs[channel->kind].unsubscribe), channel->name));
    pat__connection_send(self->connection, PAT__PARTS(PAT__LIT("PING")));
}

static void on_watchdog(pat__timer *timer) {
    pat__pubsub_connection *const self = PAT__CONTAINER_OF(timer, pat__pubsub_connection, watchdog);
    pat__connection *const connection = self->connection;
    const pat__config *const config = connection->reactor->config;
    /* A long message may still be arriving. */
    const int64_t quiet_ms =
        pat__monotonic_ms() - pat__max(connection->last_active_ms, self->expecting_since_ms);
    if (connection->was_ready && quiet_ms >= config->connect_ms) {
        pat__connection_fail(connection, PAT_EUNAVAILABLE, "it stopped answering");
        return;
    }
    topology_of(self)->refresh_wanted |= quiet_ms >= config->silence_ms;
    pat__reactor_start_timer(connection->reactor, timer,
                             pat__min(SILENT_REPEAT_MS, config->silence_ms / 4 + 1), on_watchdog);
}

static void close_unused(pat__pubsub_connection *self) {
    static const pat_error unused = {PAT_EUNAVAILABLE, "the connection was closed", {0}};
    close_connection(self, &unused);
}

/* The time for an answer counts from the write, which a slow callback may have held up. */
static void flush(pat__pubsub_connection *self) {
    pat__reactor *const reactor = self->connection->reactor;
    authenticate_if_due(self);
    if (self->connection->state == PAT__READY)
        pat__connection_flush(self->connection);
    if (is_expecting(self) && !pat__timer_is_active(&self->watchdog)) {
        self->expecting_since_ms = reactor->now_ms;
        pat__timer_start(&reactor->timers, &self->watchdog,
                         reactor->now_ms + reactor->config->silence_ms, on_watchdog);
    }
}

void pat__pubsub_flush(pat__channels *channels) {
    PAT__EACH (at, &channels->connections) {
        pat__pubsub_connection *const self = connection_at(at);
        if (pat__list_empty(&self->pending) && pat__list_empty(&self->active))
            close_unused(self);
        else
            flush(self);
    }
}

void pat__pubsub_close(pat__channels *channels) {
    PAT__EACH (at, &channels->connections)
        close_unused(connection_at(at));
}

static void ping(pat__pubsub_connection *self) {
    if (is_expecting(self))
        return;
    self->pinged = true;
    pat__connection_send(self->connection, PAT__PARTS(PAT__LIT("PING")));
}

void pat__pubsub_on_node_event(void *arg, const pat__address *address, pat__node_event event) {
    static const pat_error replaced = {PAT_EUNAVAILABLE, "another server has taken over", {0}};
    pat__pubsub_connection *const self = find(arg, address);
    if (self && event == PAT__NODE_REPLACED)
        close_connection(self, &replaced);
    else if (self)
        ping(self);
}

static void on_heartbeat(pat__timer *timer) {
    pat__pubsub_connection *const self =
        PAT__CONTAINER_OF(timer, pat__pubsub_connection, heartbeat);
    const int64_t now = pat__monotonic_ms(),
                  due_ms = self->connection->last_active_ms + self->heartbeat_ms;
    if (now >= due_ms)
        ping(self);
    pat__timer_start(&self->connection->reactor->timers, timer,
                     now >= due_ms ? now + self->heartbeat_ms : due_ms, on_heartbeat);
}

void pat__pubsub_set_heartbeat(pat__pubsub_connection *self, int64_t heartbeat_ms) {
    if (heartbeat_ms <= 0 || self->connection->state != PAT__READY ||
        (self->heartbeat_ms != 0 && self->heartbeat_ms <= heartbeat_ms))
        return;
    self->heartbeat_ms = heartbeat_ms;
    pat__reactor_start_timer(self->connection->reactor, &self->heartbeat, heartbeat_ms,
                             on_heartbeat);
}
