/* Following the primary that sentinels name.
 *
 * After a manual failover the old primary stays up and acknowledges writes that will be lost, and
 * nothing on its connection says so. The address is therefore held on a short lease: a busy client
 * renews it in the background, and one that was idle asks before it sends. */
#include "engine/routing/topology.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/routing/node.h"
#include "engine/routing/router.h"

enum { POLL_MS = 200, LEASE_MS = 600 };

static void on_hold_over(pat__timer *timer) {
    pat__sentinel_unreachable(PAT__CONTAINER_OF(timer, pat__engine, topology.hold));
}

bool pat__sentinel_usable(pat__engine *engine) {
    pat__topology *const topology = &engine->topology;
    const int64_t now = pat__monotonic_ms();
    if (!topology->primary || topology->held_ms != 0)
        return false;
    if (topology->trusted_ms != 0 && now - topology->trusted_ms <= LEASE_MS) {
        if (topology->unreachable)
            topology->trusted_ms = now;
        return true;
    }
    topology->held_ms = now;
    pat__timer_start(&engine->timers, &topology->hold,
                     now + pat__min(LEASE_MS, engine->config->connect_ms / 2), on_hold_over);
    return false;
}

/* Without sentinels there is no failover either, so the known primary is the best there is. */
void pat__sentinel_unreachable(pat__engine *engine) {
    pat__topology *const topology = &engine->topology;
    if (!topology->primary)
        return;
    topology->unreachable = true;
    if (topology->held_ms != 0)
        topology->trusted_ms = pat__monotonic_ms();
    pat__topology_release(engine);
}

void pat__sentinel_poll(pat__engine *engine) {
    pat__topology *const topology = &engine->topology;
    const int64_t due_ms = topology->scout.asked_ms + POLL_MS;
    if (!pat__engine_busy(engine) || topology->scout.asking)
        return;
    if (pat__monotonic_ms() >= due_ms)
        topology->scout.wanted = true;
    else if (!pat__timer_is_active(&topology->poll))
        pat__timer_start(&engine->timers, &topology->poll, due_ms, NULL);
}

static bool read_address(const pat__engine *engine, const pat__connection *source,
                         const redisReply *reply, pat__address *address, pat_error *err) {
    const pat__label sentinel = pat__address_label(&source->address);
    pat_str host;
    int64_t port;
    if (pat__reply_is_nil(reply))
        return pat__error(err, PAT_ESERVER,
                          "unknown service \"%.*s\": the sentinel at %s does not monitor that "
                          "name; check the URL",
                          PAT__SHOW(engine->config->url.service), sentinel.text);
    if (pat__reply_is_error(reply)) {
        pat__describe_server_error(reply, err);
        return pat__error(err, err->status, "the sentinel at %s: %s", sentinel.text, err->message);
    }
    return (pat__reply_unpack(reply, "si", &host, &port) &&
            pat__address_set(address, host, port)) ||
           pat__error(err, PAT_EPROTOCOL, "the sentinel at %s gave no usable address",
                      sentinel.text);
}

bool pat__sentinel_learn(pat__engine *engine, const pat__connection *source,
                         const redisReply *reply, pat_error *err) {
    pat__topology *const topology = &engine->topology;
    pat__address address;
    if (!read_address(engine, source, reply, &address, err))
        return false;
    pat__node *const previous = topology->primary, *const primary = pat__node_at(engine, &address);
    if (!primary)
        return pat__out_of_memory(err);
    topology->primary = primary;
    topology->unreachable = false;
    /* An answer is as old as its question: an idle client may read it much later. */
    topology->trusted_ms = topology->scout.asked_ms;
    if (previous && previous != primary)
        pat__node_drop(previous);
    if (topology->scout.asked_ms >= topology->held_ms) {
        if (!pat__list_empty(&topology->gate.waiting))
            topology->trusted_ms = pat__monotonic_ms();
        pat__topology_release(engine);
    }
    if (previous && previous != primary)
        pat__engine_report(engine, PAT_EVENT_FAILOVER, &address,
                           pat__address_label(&previous->address).text);
    return true;
}
