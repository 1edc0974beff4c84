#include "engine/routing/topology.h"

#include "core/clock.h"

#include <stdlib.h>

void pat__topology_init(pat__topology *topology, pat__reactor *reactor, pat__view *view,
                        const pat__node_events *events) {
    const pat__url *const url = &reactor->config->url;
    topology->kind = url->sentinel         ? PAT__SENTINEL
                     : url->seed_count > 1 ? PAT__CLUSTER
                                           : PAT__SINGLE;
    topology->view = view;
    topology->nodes.reactor = reactor;
    topology->nodes.events = events;
    pat__list_init(&topology->nodes.all);
    pat__breaker_init(&topology->breaker, reactor, &url->seeds[0], false);
}

void pat__topology_close(pat__topology *topology) {
    PAT__EACH (at, &topology->nodes.all)
        pat__node_free(pat__node_at(at));
    pat__breaker_destroy(&topology->breaker);
    pat__op_clear(&topology->nodes.workspace.scratch);
    free(topology->slots);
}

pat__node *pat__topology_node(pat__topology *topology, int slot) {
    if (topology->slots && slot != PAT__NO_SLOT && slot < PAT__SLOTS && topology->slots[slot])
        return topology->slots[slot];
    if (!topology->primary && topology->kind == PAT__SINGLE)
        topology->primary =
            pat__node_get(&topology->nodes, &topology->nodes.reactor->config->url.seeds[0]);
    return topology->primary;
}

void pat__topology_found(pat__topology *topology) {
    pat__breaker_reset(&topology->breaker, "the servers have been found");
    if (!pat__list_empty(&topology->breaker.held))
        topology->nodes.events->reroute(&topology->nodes, &topology->breaker.held);
}

void pat__topology_not_found(pat__topology *topology, const pat_error *why, int64_t since_ms) {
    pat__breaker *const breaker = &topology->breaker;
    pat_error cause = *why;
    if (why->status == PAT_EUNAVAILABLE)
        pat__error(&cause, PAT_EUNAVAILABLE, "no %s answers: %s",
                   topology->kind == PAT__SENTINEL ? "sentinel" : "seed of the cluster",
                   why->message);
    if (topology->primary) {
        /* What is known still serves. */
    } else if (why->status == PAT_EUNAVAILABLE) {
        pat__breaker_note_failure(breaker, &cause, since_ms);
    } else {
        pat__breaker_recover(breaker, "a server has answered");
        breaker->cause = cause;
        pat__commands_fail(&breaker->held, &cause);
    }
    pat__breaker_back_off(breaker, pat__monotonic_ms());
    pat__reactor_schedule(breaker->reactor);
}

/* Clusters */

static int first_slot_of(pat__node *const *slots, const pat__node *node) {
    for (int slot = 0; slot < PAT__SLOTS; slot++)
        if (slots[slot] == node)
            return slot;
    return PAT__NO_SLOT;
}

/* A node has failed over if its slots went to one that had none. */
static void report_failovers(pat__topology *topology, pat__node *const *slots) {
    PAT__EACH (at, &topology->nodes.all) {
        const pat__node *const node = pat__node_at(at);
        const pat__node *const successor =
            node->first_slot != PAT__NO_SLOT ? slots[node->first_slot] : NULL;
        if (successor && successor->first_slot == PAT__NO_SLOT &&
            first_slot_of(slots, node) == PAT__NO_SLOT)
            pat__monitor_report(
                topology->nodes.reactor->monitor, &successor->endpoint.address,
                (pat_event){.kind = PAT_EVENT_FAILOVER,
                            .detail = pat__address_label(&node->endpoint.address).text});
    }
}

/* Prefers a node that is up for commands that any node can serve. */
static pat__node *choose_fallback(pat__node *const *slots) {
    pat__node *choice = NULL;
    for (int slot = 0; slot < PAT__SLOTS; slot++) {
        if (slots[slot] && !pat__node_is_unusable(slots[slot]))
            return slots[slot];
        choice = choice ? choice : slots[slot];
    }
    return choice;
}

/* Returns NULL if memory is out. */
static pat__node **nodes_of(pat__topology *topology, const pat__slot_map *map) {
    pat__node **const slots = calloc(PAT__SLOTS, sizeof(pat__node *));
    for (int slot = 0; slots && slot < PAT__SLOTS; slot++) {
        if (!map) {
            pat__node *const known = topology->slots ? topology->slots[slot] : NULL;
            slots[slot] = known && !pat__node_is_unusable(known) ? known : NULL;
        } else if (slot > 0 && map->owners[slot] == map->owners[slot - 1]) {
            slots[slot] = slots[slot - 1];
        } else if (map->owners[slot] != 0 &&
                   !(slots[slot] =
                         pat__node_get(&topology->nodes, &map->addresses[map->owners[slot] - 1]))) {
            free(slots);
            return NULL;
        }
    }
    return slots;
}

static void adopt(pat__topology *topology, pat__node **slots, pat__node *fallback) {
    const bool changed =
        !topology->slots || memcmp(topology->slots, slots, PAT__SLOTS * sizeof(pat__node *)) != 0;
    const pat__node *const old_fallback = topology->primary;
    if (changed && topology->slots)
        topology->changed_ms = pat__monotonic_ms();
    free(topology->slots);
    topology->kind = PAT__CLUSTER;
    topology->slots = slots;
    topology->primary = fallback;
    PAT__EACH (at, &topology->nodes.all) {
        pat__node *const node = pat__node_at(at);
        const bool had_slots = node->first_slot != PAT__NO_SLOT;
        node->first_slot = first_slot_of(slots, node);
        if (had_slots && node->first_slot == PAT__NO_SLOT)
            topology->dropped_ms = topology->changed_ms;
        /* A node that only imports a slot is not in the map, yet has work. */
        if (node->first_slot == PAT__NO_SLOT && node != fallback && (changed || had_slots))
            pat__node_drop(node);
        else if (changed || (node == old_fallback && node != fallback))
            pat__node_unqueue(node);
    }
    pat__topology_found(topology);
}

/* With is_own, the map is this engine's discovery. Whichever engine is first reports a failover. */
static bool use_map(pat__topology *topology, pat__slot_map *map, const pat__address *source,
                    bool is_own) {
    pat__node **const slots = nodes_of(topology, map);
    pat__node *fallback = slots && map ? choose_fallback(slots) : NULL;
    if (slots && !fallback)
        fallback = pat__node_get(&topology->nodes, source);
    if (fallback && map && is_own) {
        if (pat__view_set_slot_map(topology->view, map))
            report_failovers(topology, slots);
    } else {
        free(map);
    }
    if (fallback)
        adopt(topology, slots, fallback);
    else
        free(slots);
    return fallback != NULL;
}

bool pat__topology_set_slots(pat__topology *topology, pat__slot_map *map,
                             const pat__address *source) {
    return use_map(topology, map, source, true);
}

bool pat__topology_found_cluster(pat__topology *topology) {
    pat__node *const seed = topology->primary;
    if (topology->kind != PAT__SINGLE)
        return false;
    topology->kind = PAT__CLUSTER;
    topology->primary = NULL;
    topology->refresh_wanted = true;
    if (seed)
        pat__node_unqueue(seed);
    return true;
}

pat__node *pat__topology_redirect(pat__topology *topology, const pat__address *asked,
                                  const redisReply *error, bool *is_ask, pat_error *err) {
    pat__redirect redirect;
    topology->refresh_wanted |= pat__reply_has_code(error, "MOVED");
    if (!pat__redirect_parse(error, asked, &redirect, err))
        return NULL;
    if (topology->kind == PAT__SENTINEL) {
        pat__error(err, PAT_ESERVER, "the primary is a cluster node; use a redis:// URL");
        return NULL;
    }
    if (!topology->slots)
        topology->slots = calloc(PAT__SLOTS, sizeof(pat__node *));
    pat__node *const node =
        topology->slots ? pat__node_get(&topology->nodes, &redirect.address) : NULL;
    if (!node) {
        pat__out_of_memory(err);
        return NULL;
    }
    topology->kind = PAT__CLUSTER;
    if (!redirect.is_ask) {
        /* A new owner that had no slots is most likely a promoted replica. */
        const pat__node *const former = topology->slots[redirect.slot];
        topology->changed_ms = pat__monotonic_ms();
        if (former && former != node && node->first_slot == PAT__NO_SLOT)
            topology->dropped_ms = topology->changed_ms;
        topology->slots[redirect.slot] = node;
    }
    *is_ask = redirect.is_ask;
    return node;
}

/* Following the view */

static bool follow_primary(pat__topology *topology) {
    pat__node *const previous = topology->primary;
    pat__address address;
    if (!pat__view_primary(topology->view, &address))
        return true;
    pat__node *const primary = pat__node_get(&topology->nodes, &address);
    if (!primary)
        return false;
    topology->primary = primary;
    if (previous && previous != primary)
        pat__node_drop(previous);
    return true;
}

static bool follow_slots(pat__topology *topology) {
    pat__slot_map *const map = pat__view_slot_map(topology->view);
    return map && use_map(topology, map, &topology->nodes.reactor->config->url.seeds[0], false);
}

void pat__topology_follow_view(pat__topology *topology) {
    const unsigned generation = topology->view->generation;
    if (generation != topology->generation &&
        (topology->kind == PAT__SENTINEL ? follow_primary(topology) : follow_slots(topology)))
        topology->generation = generation;
}
