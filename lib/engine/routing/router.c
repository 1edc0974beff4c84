#include "engine/routing/router.h"

#include "core/clock.h"
#include "core/number.h"

enum {
    /* A write that is in flight at its deadline would be in doubt, though it is refused again. */
    LAST_RETRY_MS = 10,
    CLUSTER_BUS_MS = 100,
    PROMPT_REDIRECTS = 4 /* After so many, nodes probably disagree, and every other one waits. */
};

static pat__router *router_of(pat__nodes *nodes) {
    return PAT__CONTAINER_OF(nodes, pat__router, topology.nodes);
}

/* Sending again */

static void on_reroute(pat__nodes *nodes, pat__list *commands) {
    PAT__EACH (at, commands) {
        pat__command_at(at)->delivery.obstacle = NULL;
        pat__command_move(pat__command_at(at), PAT__UNROUTED, &router_of(nodes)->returned);
    }
    pat__reactor_schedule(nodes->reactor);
}

static void on_backoff_over(pat__timer *timer) {
    pat__router *const router = PAT__CONTAINER_OF(timer, pat__router, backoff_timer);
    const int64_t last_ms =
        pat__monotonic_ms() + LAST_RETRY_MS + 2 * router->reactor->round_trip_us / 1000;
    PAT__EACH (at, &router->backing_off) {
        pat__command *const command = pat__command_at(at);
        if (command->op->deadline_ms > last_ms)
            pat__command_move(command, PAT__UNROUTED, &router->returned);
    }
}

static void note_retry(pat__router *router, const pat__command *command) {
    pat__submitter *const submitter = command->op->runner;
    pat__count(&router->reactor->monitor->retries, 1);
    pat__reactor_schedule(router->reactor);
    submitter->requeued(submitter);
}

static void on_resend(pat__nodes *nodes, pat__command *command, pat__when when) {
    pat__router *const router = router_of(nodes);
    command->delivery.obstacle = NULL;
    if (when == PAT__AT_ONCE) {
        pat__command_move(command, PAT__UNROUTED, &router->returned);
    } else {
        pat__command_move(command, PAT__BACKING_OFF, &router->backing_off);
        if (!pat__timer_is_active(&router->backoff_timer))
            pat__reactor_start_timer(
                router->reactor, &router->backoff_timer,
                pat__reactor_backoff_ms(router->reactor, command->delivery.refusals / 2U),
                on_backoff_over);
    }
    note_retry(router, command);
}

static void on_redirect(pat__node *from, pat__command *command, const redisReply *error) {
    pat__router *const router = router_of(from->nodes);
    struct pat__delivery *const delivery = &command->delivery;
    bool is_ask;
    pat_error why;
    pat__node *const node =
        pat__topology_redirect(&router->topology, &from->endpoint.address, error, &is_ask, &why);
    if (!node && why.status != PAT_EUNAVAILABLE) {
        pat__command_fail(command, &why);
    } else if (!node || (delivery->refusals > PROMPT_REDIRECTS && delivery->refusals % 2 == 1)) {
        if (!node)
            pat__command_note_cause(command, &why);
        on_resend(from->nodes, command, PAT__AFTER_BACKOFF);
    } else {
        delivery->asking = is_ask;
        delivery->unfused |= is_ask; /* Each key of a batch is on its own while its slot moves. */
        if (pat__node_enqueue(node, command))
            note_retry(router, command);
    }
}

static void on_node_event(pat__node *node, pat__node_event event) {
    pat__router *const router = router_of(node->nodes);
    pat__topology *const topology = &router->topology;
    if (event == PAT__NODE_IN_CLUSTER) {
        pat__topology_found_cluster(topology);
    } else if (event == PAT__NODE_CROSS_SLOT) {
        topology->view->single_slot = true;
    } else if (node->wanted) {
        topology->refresh_wanted = true;
        if (event == PAT__NODE_LOST || event == PAT__NODE_REPLACED)
            pat__sentinel_distrust(&router->sentinel);
    }
    if (event == PAT__NODE_SILENT || event == PAT__NODE_REPLACED)
        router->observer(router->observer_arg, &node->endpoint.address, event);
    pat__reactor_schedule(router->reactor);
}

/* Routing */

bool pat__router_can_route(pat__router *router) {
    pat__topology *const topology = &router->topology;
    pat__topology_follow_view(topology);
    const bool can = topology->kind == PAT__SENTINEL
                         ? pat__sentinel_trusts_primary(&router->sentinel)
                         : topology->kind == PAT__SINGLE || topology->primary;
    topology->refresh_wanted |= !can && !router->cluster.is_asking;
    return can;
}

/* Some proxies take a hash tag to run from the first { to the last }. Keys that agree in that also
 * agree in the usual tag, so this serves behind either kind. */
static int proxy_slot(pat_str key) {
    const char *const open = memchr(key.ptr, '{', key.len), *const close =
                                                                memrchr(key.ptr, '}', key.len);
    if (open && close > open && open[1] != '}')
        key = (pat_str){open, (size_t)(close - open)};
    return (int)(pat__hash(key) >> 33);
}

static void assign_slot(const pat__topology *topology, pat__command *command) {
    if (command->keyed && topology->kind == PAT__CLUSTER)
        command->slot = pat__key_slot(pat__command_key(command));
    else if (command->keyed && topology->view->single_slot)
        command->slot = proxy_slot(pat__command_key(command));
}

static bool has_publish_for_another_node(pat__topology *topology, const pat__list *commands,
                                         const pat__node *node) {
    for (pat__link *at = commands->next; at != commands; at = at->next) {
        const pat__command *const command = pat__command_at(at);
        if (command->publishes && command->op->runner &&
            pat__topology_node(topology, command->slot) != node)
            return true;
    }
    return false;
}

/* Just after a slot has moved, publishes that went to its old owner are about to be redirected. New
 * ones would overtake them. They would also overtake those that a demoted node has accepted, which
 * reach subscribers over the cluster bus. */
static bool must_hold_publishes(pat__router *router) {
    pat__topology *const topology = &router->topology;
    int64_t until_ms = topology->changed_ms + router->reactor->config->silence_ms;
    if (topology->changed_ms == 0 || router->reactor->now_ms >= until_ms)
        return false;
    bool must = has_publish_for_another_node(topology, &router->backing_off, NULL);
    PAT__EACH (at, &topology->nodes.all) {
        pat__node *const node = pat__node_at(at);
        must |= node->shared &&
                has_publish_for_another_node(topology, &node->shared->pipeline.sent, node);
        PAT__EACH (retired, &node->retired)
            must |= has_publish_for_another_node(topology, &pat__shared_at(retired)->pipeline.sent,
                                                 node);
    }
    if (!must) {
        until_ms = topology->dropped_ms + CLUSTER_BUS_MS;
        must = router->reactor->now_ms < until_ms;
    }
    if (must)
        pat__timer_start(&router->reactor->timers, &router->publish_timer, until_ms, NULL);
    return must;
}

static void route(pat__router *router, pat__command *command, bool holds_publishes) {
    pat__topology *const topology = &router->topology;
    assign_slot(topology, command);
    if (holds_publishes && command->publishes && command->delivery.refusals == 0) {
        command->delivery.obstacle = "earlier messages were still being redirected";
        pat__command_move(command, PAT__HELD, &router->later_publishes);
        return;
    }
    pat__node *const node = pat__topology_node(topology, command->slot);
    if (node)
        pat__node_enqueue(node, command);
    else
        pat__command_fail(command, &pat__no_memory);
}

void pat__router_route(pat__router *router) {
    pat__list *const commands = &router->returned;
    if (pat__list_empty(commands) && pat__list_empty(&router->later_publishes) &&
        pat__list_empty(&router->fresh))
        return;
    const bool can_route = pat__router_can_route(router),
               holds_publishes = must_hold_publishes(router);
    PAT__EACH (at, &router->later_publishes)
        pat__command_move(pat__command_at(at), PAT__UNROUTED, commands);
    pat__list_move_all(commands, &router->fresh);
    while (!pat__list_empty(commands)) {
        pat__command *const command = pat__command_at(commands->next);
        command->delivery.asking = false;
        if (can_route)
            route(router, command, holds_publishes);
        else
            pat__breaker_stop(&router->topology.breaker, command);
    }
}

void pat__router_flush(pat__router *router, bool is_busy) {
    if (router->topology.kind == PAT__SENTINEL)
        pat__sentinel_flush(&router->sentinel, is_busy);
    else if (router->topology.kind == PAT__CLUSTER)
        pat__cluster_flush(&router->cluster);
    PAT__EACH (at, &router->topology.nodes.all)
        pat__node_flush(pat__node_at(at));
}

bool pat__router_expects_reply(const pat__router *router) {
    PAT__EACH (at, &router->topology.nodes.all)
        if (pat__node_at(at)->shared && pat__node_at(at)->shared->pipeline.awaited > 0)
            return true;
    return false;
}

void pat__router_init(pat__router *router, pat__reactor *reactor, pat__view *view) {
    static const pat__node_events events = {on_node_event, on_reroute, on_resend, on_redirect};
    router->reactor = reactor;
    router->cluster.topology = router->sentinel.topology = &router->topology;
    pat__list_init(&router->returned);
    pat__list_init(&router->fresh);
    pat__list_init(&router->backing_off);
    pat__list_init(&router->later_publishes);
    pat__topology_init(&router->topology, reactor, view, &events);
}

void pat__router_close(pat__router *router) {
    pat__cluster_close(&router->cluster);
    pat__sentinel_close(&router->sentinel);
    pat__topology_close(&router->topology);
}
