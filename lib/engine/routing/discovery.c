/* Asks sentinels for the primary, or cluster nodes for the slot map. A round tries each candidate
 * until one gives a usable answer. */
#include "engine/routing/topology.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/routing/node.h"
#include "engine/routing/router.h"

enum {
    FIRST_BUDGET_MS = 250,
    PAUSE_MS = 50,        /* Between rounds that succeed. */
    DOUBTS_PER_SOURCE = 5 /* A source may be cut off from the rest and not know it. */
};

static void try_candidate(pat__engine *engine);

static bool is_sentinel(const pat__engine *engine) {
    return engine->topology.kind == PAT__SENTINEL;
}

/* The seeds, and in a cluster then the known nodes. With index past the end, it counts them. */
static const pat__address *candidate_at(pat__engine *engine, size_t index, size_t *count) {
    const pat__url *const url = &engine->config->url;
    const pat__address *found = index < url->seed_count ? &url->seeds[index] : &url->seeds[0];
    *count = url->seed_count;
    if (is_sentinel(engine))
        return found;
    PAT__EACH (at, &engine->topology.nodes) {
        const pat__node *const node = PAT__CONTAINER_OF(at, pat__node, link);
        if (node->first_slot != PAT__NO_SLOT && (*count)++ == index)
            found = &node->address;
    }
    return found;
}

void pat__scout_close(pat__engine *engine) {
    pat__scout *const scout = &engine->topology.scout;
    pat__timer_stop(&scout->timer);
    pat__connection_close(scout->connection);
    scout->connection = NULL;
}

/* Returns how many candidates there are. */
static size_t move_on(pat__engine *engine) {
    pat__scout *const scout = &engine->topology.scout;
    size_t count;
    candidate_at(engine, 0, &count);
    pat__scout_close(engine);
    scout->candidate = (scout->candidate + 1) % count;
    scout->doubts = 0;
    return count;
}

static void fail_round(pat__engine *engine) {
    pat__topology *const topology = &engine->topology;
    pat__scout *const scout = &topology->scout;
    pat_error *const failure = &scout->failure;
    scout->asking = false;
    scout->budget_ms = pat__min(scout->budget_ms * 2, engine->config->connect_ms);
    if (failure->status == PAT_EUNAVAILABLE)
        pat__error(failure, PAT_EUNAVAILABLE, "no %s answers: %s",
                   is_sentinel(engine) ? "sentinel" : "seed of the cluster", failure->message);
    if (is_sentinel(engine))
        pat__sentinel_unreachable(engine);
    pat__gate_attempt_failed(&topology->gate, failure);
    if (topology->primary) /* What is known still serves, so this is no outage. */
        topology->gate.down_since_ms = 0;
    pat__engine_schedule(engine);
}

static void fail_candidate(pat__engine *engine, const pat_error *why) {
    pat__scout *const scout = &engine->topology.scout;
    if (scout->failure.status == PAT_OK || scout->failure.status == PAT_EUNAVAILABLE)
        scout->failure = *why;
    if (++scout->tried < move_on(engine))
        try_candidate(engine);
    else
        fail_round(engine);
}

static void on_silence(pat__timer *timer) {
    pat__engine *const engine = PAT__CONTAINER_OF(timer, pat__engine, topology.scout.timer);
    pat__connection_fail(engine->topology.scout.connection, PAT_EUNAVAILABLE, "it does not answer");
}

static void ask(void *owner) {
    pat__engine *const engine = owner;
    pat__scout *const scout = &engine->topology.scout;
    if (is_sentinel(engine))
        pat__connection_send(scout->connection,
                             PAT__PARTS(PAT__LIT("SENTINEL"), PAT__LIT("GET-MASTER-ADDR-BY-NAME"),
                                        engine->config->url.service));
    else
        pat__connection_send(scout->connection, PAT__PARTS(PAT__LIT("CLUSTER"), PAT__LIT("SLOTS")));
    pat__connection_flush(scout->connection);
    scout->asked_ms = pat__monotonic_ms();
    pat__timer_start(&engine->timers, &scout->timer, scout->asked_ms + scout->budget_ms,
                     on_silence);
}

static void on_reply(void *owner, redisReply *reply) {
    pat__engine *const engine = owner;
    pat__topology *const topology = &engine->topology;
    pat__scout *const scout = &topology->scout;
    pat_error why;
    if (!scout->asking) {
        pat__scout_close(engine);
    } else if ((is_sentinel(engine) ? pat__sentinel_learn
                                    : pat__cluster_learn)(engine, scout->connection, reply, &why)) {
        scout->asking = false;
        pat__timer_stop(&scout->timer);
        pat__gate_opened(&topology->gate);
        topology->gate.failures = 0;
        topology->gate.next_attempt_ms = scout->asked_ms + PAUSE_MS;
    } else {
        fail_candidate(engine, &why);
    }
    freeReplyObject(reply);
}

static void on_closed(void *owner, const pat_error *why) {
    pat__engine *const engine = owner;
    if (engine->topology.scout.asking)
        fail_candidate(engine, why);
    else
        pat__scout_close(engine);
}

static void try_candidate(pat__engine *engine) {
    static const pat__connection_events events = {ask, on_reply, on_closed};
    pat__scout *const scout = &engine->topology.scout;
    size_t count;
    const pat__address *const address = candidate_at(engine, scout->candidate, &count);
    /* A lone candidate need not leave time for others. */
    scout->budget_ms =
        count == 1 ? engine->config->connect_ms
                   : pat__or_default(scout->budget_ms,
                                     pat__min(FIRST_BUDGET_MS, engine->config->connect_ms / 3 + 1));
    if (scout->connection) {
        ask(engine);
        return;
    }
    scout->connection = pat__connection_new(engine, address, is_sentinel(engine), scout->budget_ms,
                                            &events, engine);
    if (!scout->connection) {
        pat__out_of_memory(&scout->failure);
        fail_round(engine);
    }
}

void pat__scout_flush(pat__engine *engine) {
    pat__topology *const topology = &engine->topology;
    pat__scout *const scout = &topology->scout;
    size_t count;
    if (scout->asking || (!scout->wanted && pat__list_empty(&topology->gate.waiting)))
        return;
    if (scout->doubts >= DOUBTS_PER_SOURCE)
        move_on(engine);
    if (!pat__gate_begin_attempt(&topology->gate, candidate_at(engine, scout->candidate, &count)))
        return;
    if (topology->primary)
        topology->gate.down_since_ms = 0;
    if (scout->connection) /* It may have been closed while nobody watched. */
        pat__connection_poll(scout->connection);
    scout->wanted = false;
    scout->asking = true;
    scout->tried = 0;
    pat__error_clear(&scout->failure);
    try_candidate(engine);
}
