/* The slot map, and what redirects teach about it. */
#include "engine/routing/topology.h"

#include "core/number.h"
#include "core/wire.h"
#include "engine/routing/node.h"
#include "engine/routing/router.h"

#include <stdlib.h>

static pat__node *node_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__node, link);
}

/* A node that does not know its own host announces none, which means the host that was asked. */
static bool announced_address(pat__address *address, pat_str host, int64_t port,
                              const pat__address *asked) {
    if (host.len == 0 || pat__equal(host, PAT__LIT("?")))
        host = pat_cstr(asked->port != 0 ? asked->host : "127.0.0.1");
    return pat__address_set(address, host, port);
}

static bool read_range(pat__engine *engine, const pat__address *asked, const redisReply *range,
                       pat__node **slots, pat_error *err) {
    int64_t first, last, port;
    const redisReply *owner;
    pat_str host = {0};
    pat__address address;
    if (!pat__reply_unpack(range, "nna+", &first, &last, &owner) || last >= PAT__SLOTS ||
        owner->elements < 2 ||
        !(pat__reply_is_nil(owner->element[0]) || pat__reply_text(owner->element[0], &host)) ||
        !pat__reply_int(owner->element[1], &port) ||
        !announced_address(&address, host, port, asked))
        return pat__error(err, PAT_EPROTOCOL, "%s gave a malformed slot map",
                          pat__address_label(asked).text);
    pat__node *const node = pat__node_at(engine, &address);
    for (int64_t slot = first; slot <= last; slot++)
        slots[slot] = node;
    return node || pat__out_of_memory(err);
}

static int first_slot_of(pat__node *const *slots, const pat__node *node) {
    for (int slot = 0; slot < PAT__SLOTS; slot++)
        if (slots[slot] == node)
            return slot;
    return PAT__NO_SLOT;
}

static void report_failovers(pat__engine *engine, pat__node *const *slots) {
    PAT__EACH (at, &engine->topology.nodes) {
        const pat__node *const node = node_at(at);
        const pat__node *const heir =
            node->first_slot != PAT__NO_SLOT ? slots[node->first_slot] : NULL;
        if (heir && heir->first_slot == PAT__NO_SLOT && first_slot_of(slots, node) == PAT__NO_SLOT)
            pat__engine_report(engine, PAT_EVENT_FAILOVER, &heir->address,
                               pat__address_label(&node->address).text);
    }
}

static void adopt(pat__engine *engine, pat__node **slots, pat__node *fallback) {
    pat__topology *const topology = &engine->topology;
    const bool changed =
        !topology->slots || memcmp(topology->slots, slots, PAT__SLOTS * sizeof(pat__node *)) != 0;
    const pat__node *const old_fallback = topology->primary;
    report_failovers(engine, slots);
    free(topology->slots);
    topology->slots = slots;
    topology->primary = fallback;
    PAT__EACH (at, &topology->nodes) {
        pat__node *const node = node_at(at);
        const bool had_slots = node->first_slot != PAT__NO_SLOT;
        node->first_slot = first_slot_of(slots, node);
        /* A node that only imports a slot is not in the map, yet has work. */
        if (node->first_slot == PAT__NO_SLOT && node != fallback && (changed || had_slots))
            pat__node_drop(node);
        else if (changed || (node == old_fallback && node != fallback))
            pat__node_unqueue(node);
    }
    pat__topology_release(engine);
}

/* Prefers a node that is up for commands that any node can serve. */
static pat__node *choose_fallback(pat__node *const *slots) {
    pat__node *choice = NULL;
    for (int slot = 0; slot < PAT__SLOTS; slot++) {
        if (slots[slot] && slots[slot]->gate.down_since_ms == 0)
            return slots[slot];
        choice = choice ? choice : slots[slot];
    }
    return choice;
}

bool pat__cluster_learn(pat__engine *engine, const pat__connection *source, const redisReply *reply,
                        pat_error *err) {
    const pat__label label = pat__address_label(&source->address);
    /* A user who may not read the map learns it from redirects, and keeps what was learnt. */
    const bool blind = pat__reply_has_code(reply, "NOPERM");
    if (!source->in_cluster && !engine->topology.primary)
        return pat__error(err, PAT_ESERVER,
                          "the URL lists several seeds, but %s is not a cluster node; list one "
                          "server, or use redis+sentinel://",
                          label.text);
    if (!blind && !pat__reply_is_array(reply))
        return pat__error(err, pat__reply_is_error(reply) ? PAT_EUNAVAILABLE : PAT_EPROTOCOL,
                          "%s gave no slot map", label.text);
    if (!blind && reply->elements == 0)
        return pat__error(err, PAT_EUNAVAILABLE,
                          "%s knows of no slots; has the cluster been created?", label.text);

    pat__node **const slots = calloc(PAT__SLOTS, sizeof(pat__node *));
    bool read = slots || pat__out_of_memory(err);
    for (size_t i = 0; read && !blind && i < reply->elements; i++)
        read = read_range(engine, &source->address, reply->element[i], slots, err);
    for (int slot = 0; read && blind && engine->topology.slots && slot < PAT__SLOTS; slot++) {
        pat__node *const known = engine->topology.slots[slot];
        slots[slot] = known && known->gate.failures == 0 ? known : NULL;
    }
    pat__node *fallback = read && !blind ? choose_fallback(slots) : NULL;
    if (read && !fallback)
        fallback = pat__node_at(engine, &source->address);
    if (!fallback) {
        free(slots);
        return read ? pat__out_of_memory(err) : false;
    }
    adopt(engine, slots, fallback);
    return true;
}

bool pat__cluster_redirect(pat__node *from, const redisReply *error, pat__redirect *target,
                           pat_error *err) {
    pat__engine *const engine = from->engine;
    pat__topology *const topology = &engine->topology;
    pat_str rest = {error->str, error->len};
    const bool moved = pat__equal(pat__split(&rest, ' '), PAT__LIT("MOVED"));
    const pat_str slot_text = pat__split(&rest, ' ');
    const char *const colon = rest.ptr ? memrchr(rest.ptr, ':', rest.len) : NULL;
    const pat_str host = {rest.ptr, colon ? (size_t)(colon - rest.ptr) : 0};
    pat__address address;
    int64_t slot, port;
    if (!colon || !pat__parse_int(slot_text, &slot) || slot < 0 || slot >= PAT__SLOTS ||
        !pat__parse_int(pat__skip(rest, host.len + 1), &port) ||
        !announced_address(&address, host, port, &from->address))
        return pat__error(err, PAT_EPROTOCOL, "malformed redirect: %s", error->str);
    if (topology->kind == PAT__SENTINEL)
        return pat__error(err, PAT_ESERVER, "the primary is a cluster node; use a redis:// URL");

    if (!topology->slots)
        topology->slots = calloc(PAT__SLOTS, sizeof(pat__node *));
    *target = (pat__redirect){topology->slots ? pat__node_at(engine, &address) : NULL, (int)slot};
    if (!target->node)
        return pat__out_of_memory(err);
    topology->kind = PAT__CLUSTER;
    if (moved) {
        topology->slots[slot] = target->node;
        topology->scout.wanted = true;
    }
    return true;
}
