#include "engine/routing/topology.h"

#include "engine/routing/node.h"
#include "engine/routing/router.h"

#include <stdlib.h>

void pat__topology_init(pat__engine *engine) {
    const pat__url *const url = &engine->config->url;
    pat__topology *const topology = &engine->topology;
    topology->kind = url->sentinel         ? PAT__SENTINEL
                     : url->seed_count > 1 ? PAT__CLUSTER
                                           : PAT__SINGLE;
    pat__list_init(&topology->nodes);
    pat__gate_init(&topology->gate, engine);
}

void pat__topology_close(pat__engine *engine) {
    pat__scout_close(engine);
    PAT__EACH (at, &engine->topology.nodes)
        pat__node_free(PAT__CONTAINER_OF(at, pat__node, link));
    free(engine->topology.slots);
}

bool pat__topology_usable(pat__engine *engine) {
    pat__topology *const topology = &engine->topology;
    const bool usable = topology->kind == PAT__SENTINEL
                            ? pat__sentinel_usable(engine)
                            : topology->kind == PAT__SINGLE || topology->primary;
    topology->scout.wanted |= !usable && !topology->scout.asking;
    return usable;
}

pat__node *pat__topology_node(pat__engine *engine, int slot) {
    pat__topology *const topology = &engine->topology;
    if (topology->slots && slot != PAT__NO_SLOT && topology->slots[slot])
        return topology->slots[slot];
    if (!topology->primary && topology->kind == PAT__SINGLE)
        topology->primary = pat__node_at(engine, &engine->config->url.seeds[0]);
    return topology->primary;
}

void pat__topology_flush(pat__engine *engine) {
    if (engine->topology.kind == PAT__SENTINEL)
        pat__sentinel_poll(engine);
    if (engine->topology.kind != PAT__SINGLE)
        pat__scout_flush(engine);
    engine->answers_due = 0;
    PAT__EACH (at, &engine->topology.nodes)
        pat__node_flush(PAT__CONTAINER_OF(at, pat__node, link));
}

void pat__topology_greeted(pat__node *node, const pat__connection *connection) {
    pat__topology *const topology = &node->engine->topology;
    if (topology->kind != PAT__SINGLE || !connection->in_cluster)
        return;
    topology->kind = PAT__CLUSTER;
    topology->primary = NULL;
    topology->scout.wanted = true;
    pat__node_unqueue(node);
}

void pat__topology_doubt(pat__engine *engine, bool urgent) {
    pat__topology *const topology = &engine->topology;
    topology->scout.wanted = true;
    topology->scout.doubts++;
    if (urgent)
        topology->trusted_ms = 0;
}

void pat__topology_release(pat__engine *engine) {
    pat__topology *const topology = &engine->topology;
    topology->held_ms = 0;
    pat__timer_stop(&topology->hold);
    if (!pat__list_empty(&topology->gate.waiting))
        pat__return_all(engine, &topology->gate.waiting);
}
