#include "engine/routing/node.h"

#include "engine/routing/router.h"
#include "engine/scheduler/request.h"

#include <stdlib.h>

enum { SPARE_LIFE_MS = 10000, MAX_DURABLE_LINES = 32 };

static pat__line *line_at(pat__link *link) {
    return PAT__CONTAINER_OF(link, pat__line, link);
}

pat__node *pat__node_at(pat__engine *engine, const pat__address *address) {
    PAT__EACH (at, &engine->topology.nodes) {
        pat__node *const known = PAT__CONTAINER_OF(at, pat__node, link);
        if (pat__address_equal(&known->address, address)) {
            known->wanted = true;
            return known;
        }
    }
    pat__node *const node = malloc(sizeof *node);
    if (!node)
        return NULL;
    *node = (pat__node){
        .engine = engine, .address = *address, .wanted = true, .first_slot = PAT__NO_SLOT};
    pat__gate_init(&node->gate, engine);
    pat__list_init(&node->lines);
    pat__list_init(&node->borrowers);
    pat__list_init(&node->link);
    pat__list_move(&engine->topology.nodes, &node->link);
    return node;
}

void pat__node_free(pat__node *node) {
    PAT__EACH (at, &node->lines)
        pat__line_free(line_at(at));
    pat__gate_close(&node->gate);
    pat__list_remove(&node->link);
    free(node);
}

void pat__node_unqueue(pat__node *node) {
    pat__return_all(node->engine, &node->borrowers);
    pat__return_all(node->engine, &node->gate.waiting);
}

static void retire_lines(pat__node *node) {
    PAT__EACH (at, &node->lines)
        pat__line_retire(line_at(at));
    node->gate.attempt_ms = 0;
    pat__node_unqueue(node);
}

void pat__node_drop(pat__node *node) {
    node->wanted = false;
    node->first_slot = PAT__NO_SLOT;
    retire_lines(node);
    pat__channels_leave(node);
}

void pat__node_connected(pat__node *node, pat__line *line) {
    pat__connection *const connection = line->connection;
    if (node->engine->topology.kind == PAT__SENTINEL && !connection->is_primary) {
        pat__connection_fail(connection, PAT_EUNAVAILABLE,
                             "the sentinels name it as the primary, but it is a replica");
    } else if (line->role == PAT__SHARED) {
        pat__gate_opened(&node->gate);
        pat__topology_greeted(node, connection);
        pat__engine_report(node->engine, PAT_EVENT_CONNECTED, &node->address, "");
    }
}

void pat__node_disconnected(pat__node *node, bool was_ready, const pat_error *why) {
    pat__topology_doubt(node->engine, was_ready);
    if (!was_ready) {
        pat__gate_attempt_failed(&node->gate, why);
        return;
    }
    pat__gate_lost(&node->gate, why);
    pat__node_unqueue(node);
    pat__engine_report(node->engine, PAT_EVENT_LOST, &node->address, why->message);
}

void pat__node_distrust(pat__node *node, const char *reason) {
    pat_error why;
    pat__error(&why, PAT_EUNAVAILABLE, "gave up the connection to %s: %s",
               pat__address_label(&node->address).text, reason);
    retire_lines(node);
    pat__node_disconnected(node, true, &why);
}

void pat__node_misplaced(pat__node *node, pat__line *line) {
    /* A name or a proxy in front of the server may lead to the new primary by now. */
    if (node->engine->topology.kind != PAT__CLUSTER && line->role == PAT__SHARED)
        pat__node_distrust(node, "it is a replica");
    else if (line->role == PAT__BORROWED)
        pat__line_retire(line);
    pat__topology_doubt(node->engine, false);
}

static void flush_shared(pat__node *node) {
    /* Nobody may have watched an idle socket. Unless a close is noticed now, the first write after
     * a restart is in doubt. */
    if (pat__line_ready(node->shared) && pat__list_empty(&node->shared->sent))
        pat__connection_poll(node->shared->connection);
    if (pat__list_empty(&node->gate.waiting))
        return;
    if (pat__line_ready(node->shared)) {
        pat__line_write(node->shared, &node->gate.waiting);
    } else if (!node->shared && pat__gate_begin_attempt(&node->gate, &node->address)) {
        node->shared = pat__line_open(node, PAT__SHARED);
        if (!node->shared)
            pat__gate_attempt_failed(&node->gate, &pat__no_memory);
    }
}

/* A command leaves for its own line only after those before it have run, which keeps their order.
 */
static void release_aside(pat__node *node, pat__line *shared) {
    PAT__EACH (at, &shared->aside) {
        if (!pat__list_empty(&shared->sent) &&
            pat__command_at(shared->sent.next)->delivery.mark <= pat__command_at(at)->delivery.mark)
            return;
        pat__command_at(at)->delivery.cause = "no connection of its own could be had";
        pat__list_move(&node->borrowers, at);
    }
}

static pat__line *borrow(pat__node *node, pat__command *command) {
    size_t durable = 0;
    PAT__EACH (at, &node->lines) {
        pat__line *const line = line_at(at);
        if (line->role == PAT__SPARE)
            pat__connection_poll(line->connection);
        if (line->role == PAT__SPARE) {
            pat__timer_stop(&line->idle);
            line->role = PAT__BORROWED;
            return line;
        }
        durable += line->role == PAT__BORROWED && line->durability.wait_ms > 0;
    }
    if (!command->blocking && durable >= MAX_DURABLE_LINES)
        return NULL;
    pat__line *const line = pat__line_open(node, PAT__BORROWED);
    if (!line)
        pat__command_fail(command, &pat__no_memory);
    return line;
}

static bool can_share_wait(const pat__command *command, const pat__durability *durability) {
    const pat__durability *const own = &command->op->durability;
    return !command->blocking && own->replicas == durability->replicas &&
           own->fsync == durability->fsync && own->wait_ms == durability->wait_ms;
}

static void lend_lines(pat__node *node) {
    pat__list unserved;
    pat__list_init(&unserved);
    while (!pat__list_empty(&node->borrowers)) {
        pat__command *const first = pat__command_at(node->borrowers.next);
        pat__list_move(&unserved, &first->link);
        pat__line *const line = borrow(node, first);
        if (!line)
            continue;
        line->durability = pat__is_durable(first) ? first->op->durability : (pat__durability){0};
        pat__list_move(&line->queue, &first->link);
        if (first->blocking)
            continue;
        PAT__EACH (at, &node->borrowers)
            if (can_share_wait(pat__command_at(at), &line->durability))
                pat__list_move(&line->queue, at);
    }
    pat__list_move_all(&node->borrowers, &unserved);
}

static void on_spare_unused(pat__timer *timer) {
    pat__line_retire(PAT__CONTAINER_OF(timer, pat__line, idle));
}

/* Moves a line that is not the shared one along: write, confirm, become spare, close. */
static void tend(pat__line *line) {
    const bool wanted = line->awaited > 0 || !pat__list_empty(&line->queue);
    if (!line->connection || (!wanted && (line->role == PAT__RETIRED || line->abandoned > 0))) {
        pat__line_free(line);
    } else if (!pat__line_ready(line) || line->checks_due > 0) {
        return;
    } else if (!pat__list_empty(&line->queue)) {
        if (pat__durable_prepare(line))
            pat__line_write(line, &line->queue);
    } else if (pat__list_empty(&line->sent) && !pat__list_empty(&line->held)) {
        pat__durable_confirm(line);
    } else if (!wanted && line->role == PAT__BORROWED) {
        line->role = PAT__SPARE;
        pat__engine_start_timer(line->node->engine, &line->idle, SPARE_LIFE_MS, on_spare_unused);
    }
}

static void tend_lines(pat__node *node) {
    PAT__EACH (at, &node->lines)
        if (line_at(at) != node->shared)
            tend(line_at(at));
}

void pat__node_flush(pat__node *node) {
    if (!pat__list_empty(&node->gate.waiting))
        flush_shared(node);
    if (node->shared) {
        release_aside(node, node->shared);
        node->engine->answers_due += node->shared->awaited;
    }
    tend_lines(node);
    if (!pat__list_empty(&node->borrowers)) {
        lend_lines(node);
        tend_lines(node);
    }
    if (!node->wanted && pat__list_empty(&node->lines))
        pat__node_free(node);
}
