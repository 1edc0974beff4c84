#include "engine/routing/node.h"

#include "core/clock.h"
#include "core/number.h"

#include <stdlib.h>

enum {
    REPORT_MS = 200,
    MAX_ABANDONED = 4096,   /* Commands kept for replies that nobody waits for. */
    RETIRED_LIFE_MS = 30000 /* How long a replaced connection may stay silent. */
};

static pat__node *node_of(const pat__pipeline *pipeline) {
    return PAT__CONTAINER_OF(pipeline->endpoint, pat__node, endpoint);
}

static bool is_current(const pat__node *node, const pat__pipeline *pipeline) {
    return node->shared && pipeline == &node->shared->pipeline;
}

static bool is_retired(const pat__node *node, pat__pipeline *pipeline) {
    return pipeline->is_dedicated ? pat__dedicated_of(pipeline)->retired
                                  : !is_current(node, pipeline);
}

static bool is_connected(const pat__node *node) {
    return node->shared && pat__pipeline_is_ready(&node->shared->pipeline);
}

static const pat__server_info *server_of(const pat__pipeline *pipeline) {
    return pat__connection_server(pipeline->connection);
}

static void tell_router(pat__node *node, pat__node_event event) {
    node->nodes->events->event(node, event);
}

static void report_failing(pat__node *node, pat__node_event event) {
    const int64_t now = pat__monotonic_ms();
    if (event == PAT__NODE_FAILING && now - node->reported_ms < REPORT_MS)
        return;
    node->reported_ms = now;
    tell_router(node, event);
}

static void report(const pat__node *node, pat_event_kind kind, const char *detail) {
    pat__monitor_report(node->nodes->reactor->monitor, &node->endpoint.address,
                        (pat_event){.kind = kind, .detail = detail});
}

/* Giving up commands and connections */

static void reroute(pat__node *node, pat__list *commands) {
    if (!pat__list_empty(commands))
        node->nodes->events->reroute(node->nodes, commands);
}

/* Oldest first, which keeps their order. */
void pat__node_unqueue(pat__node *node) {
    reroute(node, &node->pool.durable);
    reroute(node, &node->pool.blocking);
    PAT__EACH (at, &node->retired)
        reroute(node, &pat__shared_at(at)->deferred);
    if (node->shared)
        reroute(node, &node->shared->deferred);
    reroute(node, &node->health.writes.held);
    reroute(node, &node->queue);
    reroute(node, &node->health.all.held);
}

static void retire_shared(pat__node *node) {
    if (!node->shared)
        return;
    node->shared->pipeline.give_up_ms = RETIRED_LIFE_MS;
    pat__list_move(&node->retired, &node->shared->link);
    node->shared = NULL;
}

/* Sends later commands over new connections. A name or a proxy may lead them to another server. */
static void replace_connections(pat__node *node, const char *reason) {
    const bool was_connected = is_connected(node);
    pat_error why;
    pat__error(&why, PAT_EUNAVAILABLE, "gave up the connection to %s: %s",
               pat__address_label(&node->endpoint.address).text, reason);
    retire_shared(node);
    pat__pool_retire(&node->pool, false);
    pat__node_unqueue(node);
    if (was_connected)
        report(node, PAT_EVENT_LOST, why.message);
}

static void leave_replica(pat__node *node) {
    replace_connections(node, "it is a replica");
    tell_router(node, PAT__NODE_REPLACED);
}

void pat__node_drop(pat__node *node) {
    static const char how[] = "another server has taken over";
    if (!node->wanted)
        return;
    node->wanted = node->needs_shared = false;
    node->first_slot = PAT__NO_SLOT;
    retire_shared(node);
    PAT__EACH (at, &node->retired) {
        pat__pipeline *const pipeline = &pat__shared_at(at)->pipeline;
        pipeline->give_up_ms = node->nodes->reactor->config->silence_ms;
        pat__pipeline_withdraw(pipeline, true);
    }
    pat__pool_retire(&node->pool, true);
    pat__node_unqueue(node);
    pat__breaker_reset(&node->health.all, how);
    pat__breaker_reset(&node->health.writes, how);
    tell_router(node, PAT__NODE_REPLACED);
}

/* What the pipelines and probes report */

static void note_success(pat__node *node, pat__breaker *breaker) {
    if (breaker->down_since_ms == 0 && breaker->consec_failures == 0)
        return;
    pat__breaker_reset(breaker, "the server has answered");
    reroute(node, &breaker->held);
}

static void note_failure(pat__node *node, const pat_error *why, int64_t since_ms) {
    pat__breaker_note_failure(&node->health.all, why, since_ms);
    pat__node_unqueue(node);
}

/* Probes then find out when the address leads to a primary. */
static void note_replica(pat__node *node) {
    pat_error why;
    if (!pat__breaker_passes(&node->health.writes))
        return;
    pat__error(&why, PAT_EUNAVAILABLE, "%s is a replica; connect to the primary",
               pat__address_label(&node->endpoint.address).text);
    pat__breaker_note_failure(&node->health.writes, &why, pat__monotonic_ms());
}

static void on_ready(pat__pipeline *pipeline) {
    pat__node *const node = node_of(pipeline);
    const pat__server_info *const server = server_of(pipeline);
    pat__health *const health = &node->health;
    if (!is_current(node, pipeline))
        return;
    /* A blocking client may have been idle meanwhile, so only a shorter time counts. */
    const int64_t took_ms = pat__min(
        pipeline->connection->last_active_ms - pipeline->connection->opened_ms + 1,
        pat__or_default(health->all.connect_ms, node->nodes->reactor->config->silence_ms / 3));
    health->all.connect_ms = health->writes.connect_ms = took_ms;
    if (!pat__breaker_passes(&health->all)) {
        pat__breaker_recover(&health->all, "the server has answered");
        reroute(node, &health->all.held);
    }
    if (server->in_cluster) {
        tell_router(node, PAT__NODE_IN_CLUSTER);
    } else if (node->was_primary && !server->is_primary) {
        note_replica(node);
    }
    node->was_primary |= server->is_primary;
    report(node, PAT_EVENT_CONNECTED, "");
}

static void on_closed(pat__pipeline *pipeline, const pat_error *why) {
    pat__node *const node = node_of(pipeline);
    if (!is_current(node, pipeline))
        return;
    retire_shared(node);
    if (pipeline->was_ready && node->has_answered) { /* Connect again at once. */
        pat__node_unqueue(node);
    } else {
        if (pipeline->was_ready || why->status == PAT_EUNAVAILABLE)
            note_failure(node, why, pat__monotonic_ms());
        else
            pat__commands_fail(&node->queue, why);
        pat__breaker_back_off(&node->health.all, pat__monotonic_ms());
    }
    if (!pipeline->was_ready) {
        report_failing(node, PAT__NODE_FAILING);
        return;
    }
    node->has_answered = false;
    tell_router(node, PAT__NODE_LOST);
    report(node, PAT_EVENT_LOST, why->message);
}

/* Returns NULL, and has one opened, if there is no shared connection. */
static pat__pipeline *shared_pipeline(pat__node *node) {
    node->needs_shared = !node->shared;
    return is_connected(node) ? &node->shared->pipeline : NULL;
}

/* One slow command delays no other, so it is not counted for the time before it was noticed. */
static int64_t silent_since_ms(const pat__pipeline *pipeline) {
    if (!pipeline->was_ready)
        return pipeline->connection->last_active_ms;
    return pat__pipeline_quiet_since_ms(pipeline) +
           (pipeline->awaited + pipeline->abandoned > 1
                ? 0
                : pipeline->endpoint->reactor->config->silence_ms);
}

/* how is ERROR or TIMEOUT: what the blocked command gets. */
static void send_unblock(pat__pipeline *shared, pat__pipeline *blocked, const char *how) {
    pat__digits id;
    pat__pipeline_send(shared,
                       PAT__PARTS(PAT__LIT("CLIENT"), PAT__LIT("UNBLOCK"),
                                  pat__format_int(&id, server_of(blocked)->client_id),
                                  pat_cstr(how)),
                       NULL);
    pat__connection_flush(shared->connection);
}

/* The shared connection tells whether the server is silent, or only this link. A raw command that
 * blocks may do so for any time, and is never overdue. */
static void check_dedicated(pat__node *node, pat__pipeline *pipeline) {
    pat__dedicated *const dedicated = pat__dedicated_of(pipeline);
    pat__pipeline *const shared = shared_pipeline(node);
    if (!shared)
        return;
    /* The server times a blocked command by its wall clock, which may have stepped back. */
    if (!is_retired(node, pipeline) && pat__pipeline_is_ready(shared) && !shared->was_silent &&
        !pat__list_empty(&pipeline->sent) && pat__command_at(pipeline->sent.next)->is_slice)
        send_unblock(shared, pipeline, "TIMEOUT");
    const int64_t overdue_ms =
        pat__pipeline_quiet_since_ms(pipeline) + node->nodes->reactor->config->silence_ms;
    if (pipeline->was_ready && (dedicated->use != PAT__BLOCKING || pipeline->blocks_ms > 0) &&
        shared->connection->last_read_us / 1000 >= overdue_ms) {
        dedicated->retired = true;
        pipeline->give_up_ms = pat__or_default(pipeline->give_up_ms, RETIRED_LIFE_MS);
        pat__pipeline_withdraw(pipeline, false);
    }
    if (shared->calls.count == 0) {
        pat__pipeline_send(shared, PAT__PARTS(PAT__LIT("PING")), NULL);
        pat__connection_flush(shared->connection);
    }
}

static void on_silent(pat__pipeline *pipeline) {
    pat__node *const node = node_of(pipeline);
    if (pipeline->is_dedicated ? !node->wanted : !is_current(node, pipeline))
        return;
    if (pipeline->is_dedicated) {
        check_dedicated(node, pipeline);
        report_failing(node, PAT__NODE_FAILING);
    } else if (pat__breaker_passes(&node->health.all)) {
        pat_error why;
        pat__error(&why, PAT_EUNAVAILABLE, "%s: %s",
                   pat__address_label(&node->endpoint.address).text,
                   pat__connection_silence(pipeline->connection));
        note_failure(node, &why, silent_since_ms(pipeline));
        report_failing(node, PAT__NODE_SILENT);
    } else {
        report_failing(node, PAT__NODE_FAILING);
    }
}

static void note_refusal(pat__node *node, pat__pipeline *pipeline, const redisReply *error,
                         pat__outage outage) {
    const pat__server_info server = *server_of(pipeline);
    const bool is_replica = pat__classify_error(error) == PAT__NOT_PRIMARY && !server.in_cluster;
    pat_error why;
    pat__describe_server_error(error, &why);
    pat__breaker_note_refusal(outage == PAT__FULL_OUTAGE ? &node->health.all : &node->health.writes,
                              &why, is_replica);
    if (is_replica && server.is_primary && !is_retired(node, pipeline))
        leave_replica(node);
    report_failing(node, PAT__NODE_FAILING);
}

/* A reply that took longer than the timeout ends a stall. But if a command that was sent after it
 * takes as long, the server is too slow to be of use, until a probe shows otherwise. */
static void note_answer(pat__node *node, const pat__op *op) {
    const int64_t now = node->shared->pipeline.connection->last_active_ms;
    if (op->runner || now - op->sent_ms < node->nodes->reactor->config->connect_ms) {
        node->first_late_ms = 0;
    } else if (node->first_late_ms == 0) {
        node->first_late_ms = now;
    } else if (op->sent_ms >= node->first_late_ms) {
        pat_error why;
        pat__error(&why, PAT_EUNAVAILABLE, "%s takes longer than the timeout to answer",
                   pat__address_label(&node->endpoint.address).text);
        note_failure(node, &why, now);
        return;
    }
    note_success(node, &node->health.all);
}

/* The commands that wait here are routed again, which gives them their slots. */
static void on_wants_one_slot(pat__pipeline *pipeline) {
    tell_router(node_of(pipeline), PAT__NODE_CROSS_SLOT);
    reroute(node_of(pipeline), &node_of(pipeline)->queue);
}

static void on_answered(pat__pipeline *pipeline, const pat__command *first,
                        const redisReply *error) {
    pat__node *const node = node_of(pipeline);
    const bool writes = pat__needs_writable(first);
    const pat__outage outage = error ? pat__outage_of(error, writes) : PAT__NO_OUTAGE;
    if (is_current(node, pipeline)) {
        node->has_answered = true;
        if (outage != PAT__FULL_OUTAGE)
            note_answer(node, first->op);
        /* A replica accepts a message, but keeps it from the primary's subscribers. */
        if (first->publishes && !server_of(pipeline)->is_primary &&
            !server_of(pipeline)->in_cluster)
            note_replica(node);
    }
    if (writes)
        pat__health_watch_memory(&node->health, first, error);
    if (!error && writes)
        note_success(node, &node->health.writes);
    else if (outage != PAT__NO_OUTAGE && node->wanted)
        note_refusal(node, pipeline, error, outage);
    else if (error && pat__classify_error(error) == PAT__CROSS_SLOT)
        tell_router(node, PAT__NODE_CROSS_SLOT);
    else if (error && pat__classify_error(error) == PAT__NOT_PRIMARY)
        report_failing(node, PAT__NODE_FAILING);
}

static void on_demoted(pat__pipeline *pipeline) {
    if (is_current(node_of(pipeline), pipeline))
        leave_replica(node_of(pipeline));
}

/* The id of a retired connection may mean another client on the server that the shared one reaches.
 * It is closed instead, unless it answers soon. */
static void on_unblock(pat__pipeline *pipeline) {
    pat__node *const node = node_of(pipeline);
    if (is_retired(node, pipeline)) {
        pipeline->give_up_ms = node->nodes->reactor->config->silence_ms;
        return;
    }
    pat__pipeline *const shared = shared_pipeline(node);
    if (shared)
        send_unblock(shared, pipeline, "ERROR");
}

static void on_resend(pat__pipeline *pipeline, pat__command *command, pat__when when) {
    pat__node *const node = node_of(pipeline);
    /* A breaker paces it, or fails it, sooner than a pause would. */
    const pat__breaker *const obstacle = pat__health_obstacle(&node->health, command);
    const bool is_open = obstacle && obstacle->state == PAT__BREAKER_OPEN;
    node->nodes->events->resend(node->nodes, command,
                                is_open || !node->wanted ? PAT__AT_ONCE : when);
}

static void on_redirect(pat__pipeline *pipeline, pat__command *command, const redisReply *error) {
    node_of(pipeline)->nodes->events->redirect(node_of(pipeline), command, error);
}

/* The server answers a new connection and not the old one. Either that link is dead, or the server
 * holds up a write, as during CLIENT PAUSE WRITE. A probe for writes tells which. */
static void replace_silent(pat__node *node) {
    pat__pipeline *const pipeline = &node->shared->pipeline;
    if (!pat__list_empty(&pipeline->sent) &&
        pat__needs_writable(pat__command_at(pipeline->sent.next))) {
        pat_error why;
        pat__error(&why, PAT_EUNAVAILABLE, "%s does not answer writes",
                   pat__address_label(&node->endpoint.address).text);
        pat__breaker_note_failure(&node->health.writes, &why, silent_since_ms(pipeline));
    }
    pat__pipeline_withdraw(pipeline, false);
    replace_connections(node, "it stopped answering");
}

static void on_recovered(pat__health *health, pat__breaker *breaker) {
    pat__node *const node = PAT__CONTAINER_OF(health, pat__node, health);
    if (node->shared)
        pat__connection_poll(node->shared->pipeline.connection);
    if (node->shared && pat__pipeline_is_silent(&node->shared->pipeline))
        replace_silent(node);
    else if (is_connected(node) && !server_of(&node->shared->pipeline)->is_primary)
        leave_replica(node);
    reroute(node, &breaker->held);
}

/* The node's life and turns */

pat__node *pat__node_get(pat__nodes *nodes, const pat__address *address) {
    static const pat__pipeline_events events = {on_ready,    on_closed,  on_silent,
                                                on_answered, on_demoted, on_wants_one_slot,
                                                on_unblock,  on_resend,  on_redirect};
    PAT__EACH (at, &nodes->all)
        if (pat__address_equal(&pat__node_at(at)->endpoint.address, address)) {
            pat__node_at(at)->wanted = true;
            return pat__node_at(at);
        }
    pat__node *const node = malloc(sizeof *node);
    if (!node)
        return NULL;
    *node = (pat__node){.nodes = nodes,
                        .endpoint = {nodes->reactor, &nodes->workspace, &events, *address, false},
                        .wanted = true,
                        .first_slot = PAT__NO_SLOT,
                        .has_answered = true};
    pat__list_init(&node->queue);
    pat__list_init(&node->retired);
    pat__pool_init(&node->pool, &node->endpoint);
    pat__health_init(&node->health, nodes->reactor, &node->endpoint.address, on_recovered);
    pat__list_init(&node->link);
    pat__list_move(&nodes->all, &node->link);
    return node;
}

void pat__node_free(pat__node *node) {
    retire_shared(node);
    PAT__EACH (at, &node->retired)
        pat__shared_free(pat__shared_at(at));
    pat__pool_close(&node->pool);
    pat__health_destroy(&node->health);
    pat__list_remove(&node->link);
    free(node);
}

bool pat__node_enqueue(pat__node *node, pat__command *command) {
    pat__breaker *const obstacle = pat__health_obstacle(&node->health, command);
    node->health.last_command_ms = node->nodes->reactor->now_ms;
    if (obstacle)
        return pat__breaker_stop(obstacle, command);
    command->delivery.obstacle = is_connected(node)
                                     ? "the server is not reading what was sent before"
                                     : node->health.all.cause.message;
    pat__command_move(command, PAT__QUEUED, &node->queue);
    return true;
}

bool pat__node_is_unusable(const pat__node *node) {
    return !pat__breaker_passes(&node->health.all) || !pat__breaker_passes(&node->health.writes);
}

static void open_shared(pat__node *node) {
    pat__reactor *const reactor = node->nodes->reactor;
    const pat__breaker *const breaker = &node->health.all;
    if (reactor->now_ms < breaker->next_retry_ms) { /* After a wrong password, say. */
        pat__timer_start(&reactor->timers, &node->health.timer, breaker->next_retry_ms, NULL);
        return;
    }
    node->needs_shared = false;
    node->shared = pat__shared_open(&node->endpoint);
    if (!node->shared)
        pat__commands_fail(&node->queue, &pat__no_memory);
}

static void flush_shared(pat__node *node) {
    if (node->shared && node->shared->pipeline.abandoned > MAX_ABANDONED)
        replace_connections(node, "too many replies are overdue");
    if (node->shared && !pat__list_empty(&node->queue))
        pat__shared_poll_if_idle(node->shared);
    if (node->shared && !pat__pipeline_authenticate_if_due(&node->shared->pipeline))
        return;
    if (pat__list_empty(&node->queue) && !node->needs_shared)
        return;
    if (is_connected(node))
        pat__shared_write(node->shared, &node->queue);
    else if (!node->shared && pat__breaker_passes(&node->health.all))
        open_shared(node);
}

void pat__node_flush(pat__node *node) {
    flush_shared(node);
    for (pat__command *next;
         node->shared && (next = pat__shared_next_deferred(node->shared)) != NULL;)
        pat__pool_add(&node->pool, next);
    if (!pat__pool_is_empty(&node->pool))
        pat__pool_flush(&node->pool);
    PAT__EACH (at, &node->retired)
        if (pat__shared_at(at)->pipeline.awaited == 0)
            pat__shared_free(pat__shared_at(at));
    if (pat__health_tend(&node->health))
        report_failing(node, PAT__NODE_FAILING);
    if (!node->wanted && pat__list_empty(&node->retired) && pat__pool_is_empty(&node->pool))
        pat__node_free(node);
}
