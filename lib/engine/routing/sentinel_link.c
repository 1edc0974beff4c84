#include "engine/routing/sentinel_link.h"

#include "core/clock.h"
#include "core/number.h"

void pat__sentinel_link_close(pat__sentinel_link *link) {
    pat__timer_stop(&link->timer);
    pat__connection_close(link->connection);
    link->connection = NULL;
    link->has_answered = link->hides_epoch = false;
}

static void on_timeout(pat__timer *timer) {
    pat__connection_fail(PAT__CONTAINER_OF(timer, pat__sentinel_link, timer)->connection,
                         PAT_EUNAVAILABLE, "it does not answer");
}

/* During a failover SENTINEL MASTER gives the new epoch with the old address, so only its epoch is
 * used. It is asked first, so that the epoch is never newer than the address. */
static void send_questions(void *owner) {
    pat__sentinel_link *const link = owner;
    const pat__config *const config = link->reactor->config;
    link->epoch = PAT__NO_EPOCH;
    link->awaits_epoch = !link->hides_epoch;
    if (link->awaits_epoch)
        pat__connection_send(link->connection, PAT__PARTS(PAT__LIT("SENTINEL"), PAT__LIT("MASTER"),
                                                          config->url.service));
    pat__connection_send(
        link->connection,
        PAT__PARTS(PAT__LIT("SENTINEL"), PAT__LIT("GET-MASTER-ADDR-BY-NAME"), config->url.service));
    pat__connection_flush(link->connection);
    link->asked_ms = pat__monotonic_ms();
    if (link->connection->was_ready) /* Until then the connection has timeouts of its own. */
        pat__timer_start(&link->reactor->timers, &link->timer,
                         link->asked_ms + pat__min(config->connect_ms, PAT__DEFAULT_TIMEOUT_MS),
                         on_timeout);
}

static void on_ready(void *owner) {
    pat__sentinel_link *const link = owner;
    pat__reactor_start_timer(link->reactor, &link->timer, link->reactor->config->connect_ms,
                             on_timeout);
}

bool pat__sentinel_read_address(const redisReply *reply, const pat__address *sentinel,
                                pat_str service, pat__address *address, pat_error *err) {
    pat_str host;
    int64_t port;
    if (pat__reply_unpack(reply, "si", &host, &port) && pat__address_set(address, host, port))
        return true;
    const pat__label label = pat__address_label(sentinel);
    if (pat__reply_is_nil(reply))
        return pat__error(err, PAT_ESERVER,
                          "unknown service \"%.*s\": the sentinel at %s does not monitor that "
                          "name; check the URL",
                          PAT__SHOW(service), label.text);
    if (!pat__reply_is_error(reply))
        return pat__error(err, PAT_EPROTOCOL, "the sentinel at %s gave no usable address",
                          label.text);
    pat__describe_server_error(reply, err);
    return pat__error(err, err->status, "the sentinel at %s: %s", label.text, err->message);
}

static void read_epoch(pat__sentinel_link *link, const redisReply *reply) {
    const redisReply *const epoch = pat__reply_find(reply, "config-epoch");
    link->awaits_epoch = false;
    link->hides_epoch = pat__reply_has_code(reply, "NOPERM");
    if (!epoch || !pat__reply_int(epoch, &link->epoch) || link->epoch < 0)
        link->epoch = PAT__NO_EPOCH;
}

static void read_answer(pat__sentinel_link *link, const redisReply *reply) {
    pat__sentinel_vote vote = {.is_given = true, .epoch = link->epoch};
    const bool is_usable = pat__sentinel_read_address(
        reply, link->address, link->reactor->config->url.service, &vote.address, &link->failure);
    pat__timer_stop(&link->timer);
    link->is_asking = link->is_silent = false;
    link->answered(link, is_usable ? &vote : NULL);
    link->has_answered = is_usable;
}

static void on_reply(void *owner, redisReply *reply) {
    pat__sentinel_link *const link = owner;
    if (!link->is_asking)
        pat__sentinel_link_close(link);
    else if (link->awaits_epoch)
        read_epoch(link, reply);
    else
        read_answer(link, reply);
    freeReplyObject(reply);
}

static void on_closed(void *owner, const pat_error *why) {
    pat__sentinel_link *const link = owner;
    pat__sentinel_link_close(link);
    if (!link->is_asking)
        return;
    link->is_asking = false;
    link->is_silent &= pat__monotonic_ms() - link->asked_ms >= link->reactor->config->silence_ms;
    link->failure = *why;
    link->answered(link, NULL);
}

void pat__sentinel_link_ask(pat__sentinel_link *link) {
    static const pat__connection_events events = {send_questions, on_ready, on_reply, on_closed};
    if (link->connection) /* It may have been closed while nobody was watching. */
        pat__connection_poll(link->connection);
    link->is_asking = true;
    link->asked_ms = pat__monotonic_ms();
    if (link->connection) {
        send_questions(link);
        return;
    }
    link->connection = pat__connection_new(link->reactor, link->address, PAT__TO_SENTINEL,
                                           link->reactor->config->connect_ms, &events, link);
    if (!link->connection)
        on_closed(link, &pat__no_memory);
}
