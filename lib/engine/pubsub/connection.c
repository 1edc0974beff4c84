/* A node's subscribing connection. */
#include "engine/pubsub/connection.h"

#include "core/clock.h"
#include "engine/routing/node.h"
#include "engine/runners/engine.h"

#include <stdlib.h>

struct pat__feed {
    pat__node *node;
    pat__connection *connection;
    pat__list asked; /* In the order of their answers: errors do not name a channel. */
    pat__list active;
    pat__timer heartbeat, answer_due;
    int64_t heartbeat_ms;
    bool pinged; /* Only with nothing else asked, so that its answer is the next. */
};

static const struct {
    const char *subscribe, *unsubscribe, *message;
} verbs[] = {[PAT__PLAIN_CHANNEL] = {"subscribe", "unsubscribe", "message"},
             [PAT__PATTERN_CHANNEL] = {"psubscribe", "punsubscribe", "pmessage"},
             [PAT__SHARD_CHANNEL] = {"ssubscribe", "sunsubscribe", "smessage"}};

static pat__channel *channel_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__channel, link);
}

static pat__channel *oldest_asked(pat__feed *feed) {
    return pat__list_empty(&feed->asked) ? NULL : channel_at(feed->asked.next);
}

static void forget(pat__channel *leaving) {
    pat__list_remove(&leaving->link);
    free(leaving);
}

static void close_feed(pat__feed *feed, const pat_error *why) {
    const bool refused = !feed->connection->was_ready && !pat__channel_may_retry(why);
    feed->node->feed = NULL;
    pat__connection_close(feed->connection);
    pat__timer_stop(&feed->heartbeat);
    pat__timer_stop(&feed->answer_due);
    pat__list_move_all(&feed->active, &feed->asked);
    PAT__EACH (at, &feed->active) {
        if (channel_at(at)->state == PAT__LEAVING)
            forget(channel_at(at));
        else
            (refused ? pat__channel_deny : pat__channel_interrupt)(channel_at(at), why);
    }
    free(feed);
}

void pat__channels_leave(pat__node *node) {
    static const pat_error replaced = {PAT_EUNAVAILABLE, "another server has taken over", {0}};
    if (node->feed)
        close_feed(node->feed, &replaced);
}

static void on_closed(void *owner, const pat_error *why) {
    pat__feed *const feed = owner;
    pat__topology_doubt(feed->node->engine, false);
    close_feed(feed, why);
}

static void send_subscribe(pat__feed *feed, const pat__channel *channel) {
    pat__connection_send(feed->connection,
                         PAT__PARTS(pat_cstr(verbs[channel->kind].subscribe), channel->name));
}

static void on_ready(void *owner) {
    pat__feed *const feed = owner;
    const pat__topology *const topology = &feed->node->engine->topology;
    const pat__topology_kind assumed = topology->kind;
    pat__topology_greeted(feed->node, feed->connection);
    PAT__EACH (at, &feed->asked) {
        if (topology->kind == assumed)
            send_subscribe(feed, channel_at(at));
        else /* It is a cluster, where each channel has its own node. */
            pat__channel_interrupt(channel_at(at), NULL);
    }
}

static void on_pong(pat__feed *feed) {
    pat__channel *const oldest = oldest_asked(feed);
    if (feed->pinged)
        feed->pinged = false;
    else if (oldest && oldest->state == PAT__LEAVING)
        forget(oldest);
}

static void on_error(pat__feed *feed, const redisReply *error) {
    pat__channel *const oldest = oldest_asked(feed);
    const pat__error_class refusal = pat__classify_error(error);
    const bool final = refusal == PAT__PERMANENT || refusal == PAT__FORBIDDEN;
    pat__redirect target;
    pat_error why;
    pat__describe_server_error(error, &why);
    if (feed->pinged || !oldest || oldest->state == PAT__LEAVING) {
        if (refusal != PAT__MOVED && refusal != PAT__NOT_PRIMARY) /* Those answer SUNSUBSCRIBE. */
            on_pong(feed);
    } else if (final || (refusal == PAT__MOVED &&
                         !pat__cluster_redirect(feed->node, error, &target, &why))) {
        pat__channel_deny(oldest, &why);
    } else {
        pat__channel_interrupt(oldest, refusal == PAT__MOVED ? NULL : &why);
    }
}

/* Returns false if the reply is none that a subscribing connection gets. */
static bool on_notice(pat__feed *feed, pat__channel_kind kind, pat_str verb,
                      const redisReply *reply) {
    static const pat_error moved = {PAT_EUNAVAILABLE, "the channel's slot has moved", {0}};
    const bool is_message = pat__equal(verb, pat_cstr(verbs[kind].message));
    pat__channel_event event = {.what = is_message ? PAT__MESSAGE : PAT__SUBSCRIBED};
    pat_str name;
    if (!pat__reply_unpack(reply, "ss+", &verb, &name))
        return false;
    pat__channel *channel = pat__channel_find(feed->node->engine, kind, name);
    channel = channel && channel->feed == feed ? channel : NULL;
    const bool active = channel && channel->state == PAT__ACTIVE;

    if (is_message) {
        if (reply->elements < 3 ||
            !pat__reply_text(reply->element[reply->elements - 2], &event.channel) ||
            !pat__reply_text(reply->element[reply->elements - 1], &event.payload))
            return false;
        if (active)
            pat__channel_notify(channel, &event);
    } else if (pat__equal(verb, pat_cstr(verbs[kind].subscribe))) {
        if (!channel || channel != oldest_asked(feed))
            return false;
        channel->state = PAT__ACTIVE;
        feed->node->engine->channels.failures = 0;
        pat__list_move(&feed->active, &channel->link);
        pat__channel_notify(channel, &event);
    } else if (!pat__equal(verb, pat_cstr(verbs[kind].unsubscribe))) {
        return false;
    } else if (active) { /* We did not ask for this. */
        pat__channel_interrupt(channel, &moved);
    }
    return true;
}

static void on_reply(void *owner, redisReply *reply) {
    pat__feed *const feed = owner;
    pat_str verb = {0};
    bool understood = pat__reply_is_error(reply);
    pat__timer_stop(&feed->answer_due);
    if (understood) {
        on_error(feed, reply);
    } else if (pat__reply_text(reply, &verb) || pat__reply_unpack(reply, "s+", &verb)) {
        understood = pat__equal_nocase(verb, PAT__LIT("pong"));
        if (understood)
            on_pong(feed);
        for (size_t kind = 0; !understood && kind < PAT__COUNT(verbs); kind++)
            understood = on_notice(feed, (pat__channel_kind)kind, verb, reply);
    }
    freeReplyObject(reply);
    if (!understood)
        pat__connection_fail(feed->connection, PAT_EPROTOCOL,
                             "a reply to a subscription made no sense");
}

bool pat__feed_add(pat__node *node, pat__channel *channel) {
    static const pat__connection_events events = {on_ready, on_reply, on_closed};
    pat__feed *feed = node->feed;
    if (!feed) {
        feed = calloc(1, sizeof *feed);
        if (feed)
            feed->connection = pat__connection_new(node->engine, &node->address, false,
                                                   node->engine->config->connect_ms, &events, feed);
        if (!feed || !feed->connection) {
            free(feed);
            return false;
        }
        feed->node = node;
        pat__list_init(&feed->asked);
        pat__list_init(&feed->active);
        node->feed = feed;
    }
    channel->state = PAT__ASKED;
    channel->feed = feed;
    pat__list_move(&feed->asked, &channel->link);
    if (feed->connection->state == PAT__READY)
        send_subscribe(feed, channel);
    return true;
}

/* The answer to SUNSUBSCRIBE cannot be told from the server's own notice that a slot has moved, so
 * a PING marks where it ends. */
void pat__feed_remove(pat__channel *channel) {
    pat__feed *const feed = channel->feed;
    channel->state = PAT__LEAVING;
    pat__list_move(&feed->asked, &channel->link);
    pat__connection_send(feed->connection,
                         PAT__PARTS(pat_cstr(verbs[channel->kind].unsubscribe), channel->name));
    pat__connection_send(feed->connection, PAT__PARTS(PAT__LIT("PING")));
}

static bool is_expecting(const pat__feed *feed) {
    return feed->pinged || !pat__list_empty(&feed->asked);
}

static void on_answer_due(pat__timer *timer) {
    pat__connection *const connection = PAT__CONTAINER_OF(timer, pat__feed, answer_due)->connection;
    const int64_t due_ms = connection->last_read_ms + connection->engine->config->connect_ms;
    if (due_ms > pat__monotonic_ms()) /* A long message is still arriving. */
        pat__timer_start(&connection->engine->timers, timer, due_ms, on_answer_due);
    else
        pat__connection_fail(connection, PAT_EUNAVAILABLE, "it stopped answering");
}

/* The time for an answer counts from the write, which a slow callback may have held up. */
void pat__feed_flush(pat__feed *feed) {
    static const pat_error unused = {PAT_EUNAVAILABLE, "unused", {0}};
    pat__engine *const engine = feed->node->engine;
    if (pat__list_empty(&feed->asked) && pat__list_empty(&feed->active)) {
        close_feed(feed, &unused);
    } else if (feed->connection->state == PAT__READY) {
        pat__connection_flush(feed->connection);
        if (is_expecting(feed) && !pat__timer_is_active(&feed->answer_due))
            pat__timer_start(&engine->timers, &feed->answer_due,
                             pat__monotonic_ms() + engine->config->connect_ms, on_answer_due);
    }
}

static void on_heartbeat(pat__timer *timer) {
    pat__feed *const feed = PAT__CONTAINER_OF(timer, pat__feed, heartbeat);
    pat__connection *const connection = feed->connection;
    const int64_t now = pat__monotonic_ms(), due_ms = connection->last_read_ms + feed->heartbeat_ms;
    if (now >= due_ms && !is_expecting(feed)) {
        feed->pinged = true;
        pat__connection_send(connection, PAT__PARTS(PAT__LIT("PING")));
    }
    pat__timer_start(&connection->engine->timers, timer,
                     now >= due_ms ? now + feed->heartbeat_ms : due_ms, on_heartbeat);
}

void pat__feed_watch(pat__feed *feed, int64_t heartbeat_ms) {
    if (heartbeat_ms <= 0 || feed->connection->state != PAT__READY ||
        (feed->heartbeat_ms != 0 && feed->heartbeat_ms <= heartbeat_ms))
        return;
    feed->heartbeat_ms = heartbeat_ms;
    pat__engine_start_timer(feed->node->engine, &feed->heartbeat, heartbeat_ms, on_heartbeat);
}
