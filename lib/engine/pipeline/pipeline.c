#include "engine/pipeline/pipeline.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/wire.h"
#include "engine/pipeline/fusion.h"
#include "engine/routing/node.h"
#include "engine/routing/router.h"
#include "engine/scheduler/request.h"

#include <stdlib.h>

enum {
    /* Commands stay in the queue, where they can still fail as not applied, while this much waits
     * for the socket. */
    MAX_UNSENT_BYTES = 256 * 1024,
    MAX_ABANDONED = 4096,
    FIRST_UNBLOCK_PAUSE_MS = 20
};

const pat__address *pat__line_address(const pat__line *line) {
    return &line->node->address;
}

static void on_ready(void *owner) {
    pat__line *const line = owner;
    pat__node_connected(line->node, line);
}

static void on_reply(void *owner, redisReply *reply) {
    pat__line *const line = owner;
    if (line->checks_due == 0 && pat__sent_calls_oldest(&line->calls)) {
        pat__line_answer(line, reply);
        return;
    }
    if (line->checks_due > 0)
        pat__durable_reply(line, reply);
    else
        pat__connection_fail(line->connection, PAT_EPROTOCOL,
                             "the server sent a reply to no command");
    freeReplyObject(reply);
}

static void on_closed(void *owner, const pat_error *why) {
    pat__line *const line = owner;
    const bool was_ready = line->connection->was_ready, was_shared = line->role == PAT__SHARED;
    if (!was_ready && why->status != PAT_EUNAVAILABLE)
        PAT__EACH (at, &line->queue)
            pat__command_fail(pat__command_at(at), why);
    pat__line_close(line, why);
    if (was_shared)
        pat__node_disconnected(line->node, was_ready, why);
    else if (!was_ready)
        pat__topology_doubt(line->node->engine, false);
}

pat__line *pat__line_open(pat__node *node, pat__line_role role) {
    static const pat__connection_events events = {on_ready, on_reply, on_closed};
    pat__line *const line = calloc(1, sizeof *line);
    if (line)
        line->connection = pat__connection_new(node->engine, &node->address, false,
                                               node->engine->config->connect_ms, &events, line);
    if (!line || !line->connection) {
        free(line);
        return NULL;
    }
    line->node = node;
    line->role = role;
    pat__list *const lists[] = {&line->link, &line->queue, &line->aside, &line->sent, &line->held};
    for (size_t i = 0; i < PAT__COUNT(lists); i++)
        pat__list_init(lists[i]);
    pat__list_move(&node->lines, &line->link);
    return line;
}

/* Encodes a call, and notes it among those that await a reply. Returns false if memory is out. */
static bool write_call(pat__line *line, pat__sent_call sent, pat__command *const *commands) {
    pat__buffer *const output = &line->connection->output;
    const struct pat__delivery *const delivery = &commands[0]->delivery;
    const pat__script *const script = sent.call.script;
    /* ASKING covers one command, which a NOSCRIPT reply would use up. A second miss means that the
     * script cannot be loaded: the user may lack SCRIPT, or it may not compile. */
    const bool by_source = delivery->asking || delivery->script_misses > 1;
    const bool loads = script && !by_source && pat__script_cache_add(&line->scripts, script);
    const size_t before = output->len;
    sent.has_preamble = delivery->asking || loads;
    sent.script_epoch = line->scripts.epoch;
    if ((!delivery->asking || pat__write_words(output, PAT__PARTS(PAT__LIT("ASKING")))) &&
        (!loads || pat__write_words(
                       output, PAT__PARTS(PAT__LIT("SCRIPT"), PAT__LIT("LOAD"), script->source))) &&
        pat__call_write(&sent.call, commands, &line->connection->engine->scratch, by_source,
                        output) &&
        pat__sent_calls_push(&line->calls, &sent))
        return true;
    pat__call_clear(&sent.call);
    output->len = before;
    return false;
}

static pat__server_call plan_call(pat__line *line, pat__command *const *commands, size_t count) {
    const pat__server_call call =
        pat__call_plan(commands, count, &line->connection->engine->scratch);
    const pat__form_status status = pat__form_status_of(&line->trials, call.form);
    if (status == PAT__FORM_WORKS)
        return call;
    if (status == PAT__FORM_UNTRIED &&
        write_call(line, (pat__sent_call){.call = call, .is_trial = true}, commands))
        pat__form_set_status(&line->trials, call.form, PAT__FORM_ON_TRIAL);
    return pat__call_plan(commands, count, NULL);
}

/* Sends one call for the first of the commands, and returns how many of them that is. */
static size_t send_call(pat__line *line, pat__command *const *commands, size_t count) {
    pat__connection *const connection = line->connection;
    const pat__server_call call = plan_call(line, commands, count);
    if (!write_call(line, (pat__sent_call){.call = call}, commands)) {
        for (size_t i = 0; i < call.count; i++)
            pat__command_fail(commands[i], &pat__no_memory);
        return call.count;
    }
    for (size_t i = 0; i < call.count; i++) {
        commands[i]->delivery.line = line;
        commands[i]->delivery.mark = connection->written + pat__connection_unsent(connection);
        commands[i]->op->in_flight++;
        pat__list_move(&line->sent, &commands[i]->link);
    }
    line->awaited += call.count;
    if (call.count > 1)
        pat__count(&connection->engine->statistics.fused, call.count);
    return call.count;
}

static void send_group(pat__line *line, pat__group *group) {
    pat__command *commands[PAT__MAX_GROUP];
    size_t count = 0;
    PAT__EACH (at, &group->commands)
        commands[count++] = pat__command_at(at);
    for (size_t sent = 0; sent < count;)
        sent += send_call(line, commands + sent, count - sent);
}

void pat__line_write(pat__line *line, pat__list *queue) {
    pat__connection *const connection = line->connection;
    pat__plan *const plan = connection->engine->plan;
    pat__list aside;
    pat__list_init(&aside);
    if (pat__list_empty(&line->sent)) {
        line->busy_since_us = pat__monotonic_us();
        line->timing = line->role == PAT__SHARED;
    }
    const size_t before = line->awaited;
    while (!pat__list_empty(queue) && !connection->output_failed &&
           pat__connection_unsent(connection) < MAX_UNSENT_BYTES) {
        pat__fuse(plan, queue, line->role == PAT__SHARED ? &aside : NULL);
        for (size_t i = 0; i < plan->group_count; i++)
            send_group(line, &plan->groups[i]);
        if (pat__connection_unsent(connection) >= MAX_UNSENT_BYTES)
            pat__connection_flush(connection);
    }
    pat__connection_flush(connection);
    if (line->awaited > before)
        pat__count(&connection->engine->statistics.round_trips, 1);

    PAT__EACH (at, &aside)
        pat__command_at(at)->delivery.mark =
            connection->written + pat__connection_unsent(connection);
    pat__list_move_all(&line->aside, &aside);
}

bool pat__line_land(pat__line *line, pat__command *command) {
    pat__op *const op = command->op;
    pat__list_remove(&command->link);
    command->delivery.line = NULL;
    op->in_flight--;
    if (op->runner) {
        line->awaited--;
        return true;
    }
    line->abandoned--;
    if (op->in_flight == 0)
        pat__op_free(op);
    return false;
}

void pat__line_retire(pat__line *line) {
    pat__engine *const engine = line->node->engine;
    if (line->node->shared == line)
        line->node->shared = NULL;
    line->role = PAT__RETIRED;
    pat__return_all(engine, &line->aside);
    pat__delay_all(engine, &line->queue);
}

void pat__line_close(pat__line *line, const pat_error *why) {
    pat__engine *const engine = line->node->engine;
    const uint64_t written = line->connection->written;
    /* A malformed reply fails the call that it answered. The rest are lost as in any other way. */
    const bool garbled = why->status == PAT_EPROTOCOL && pat__list_empty(&line->held) &&
                         !pat__list_empty(&line->sent);
    const pat__sent_call *const oldest = pat__sent_calls_oldest(&line->calls);
    size_t garbled_count = garbled && oldest && !oldest->is_trial ? oldest->call.count : 0;
    pat__sent_calls_clear(&line->calls);
    pat__connection_close(line->connection);
    pat__timer_stop(&line->idle);
    line->connection = NULL;
    pat__error(&engine->last_refusal, PAT_EUNAVAILABLE, "%s", why->message);

    pat__list_move_all(&line->held, &line->sent);
    while (!pat__list_empty(&line->held)) {
        pat__command *const command = pat__command_at(line->held.next);
        const bool was_garbled = garbled_count > 0, arrived = command->delivery.mark <= written;
        garbled_count -= was_garbled;
        if (!pat__line_land(line, command))
            continue;
        pat__reply_free(command->reply);
        command->reply = NULL;
        command->in_doubt |= arrived && !was_garbled && pat__changes_data(command->effect);
        if (was_garbled)
            pat__command_fail(command, why);
        else if (arrived && !command->effect.repeatable)
            pat__command_fail(command, &engine->last_refusal);
        else
            pat__retry(engine, command, line->role == PAT__SHARED ? PAT__AT_ONCE : PAT__LATER);
    }
    pat__line_retire(line);
}

void pat__line_free(pat__line *line) {
    static const pat_error unneeded = {PAT_EUNAVAILABLE, "the connection was closed", {0}};
    if (line->connection)
        pat__line_close(line, &unneeded);
    pat__list_remove(&line->link);
    free(line);
}

/* Whether a shared line on which an operation has just timed out should get no more work. */
static bool is_stalled(const pat__line *line) {
    const int64_t silent_since =
        pat__max(line->connection->last_read_ms, line->busy_since_us / 1000);
    return line->abandoned > MAX_ABANDONED ||
           pat__monotonic_ms() - silent_since >= line->node->engine->config->connect_ms / 2;
}

void pat__lines_abandon(pat__op *op) {
    for (size_t i = 0; i < op->command_count; i++) {
        pat__line *const line = op->commands[i].delivery.line;
        if (!line)
            continue;
        line->awaited--;
        line->abandoned++;
        if (line->role == PAT__SHARED && is_stalled(line))
            pat__node_distrust(line->node, "it stopped answering");
        else if (line->role == PAT__BORROWED) /* The shared line may be idle, and never tell. */
            pat__topology_doubt(line->node->engine, false);
    }
}

/* The request travels on another connection and may arrive before the command, so it is repeated.
 * A user who may not make it waits until the command's own time is up. */
static void send_unblock(pat__timer *timer) {
    pat__line *const line = PAT__CONTAINER_OF(timer, pat__line, idle);
    pat__engine *const engine = line->node->engine;
    if (line->awaited == 0 || !line->node->wanted) /* On another server the id is a stranger's. */
        return;
    pat__digits digits;
    const pat_str words[] = {PAT__LIT("CLIENT"), PAT__LIT("UNBLOCK"),
                             pat__format_int(&digits, line->connection->client_id),
                             PAT__LIT("ERROR")};
    const pat_op unblock = pat_with_timeout(pat_command(PAT_WRITES, words, PAT__COUNT(words), NULL),
                                            engine->config->connect_ms);
    if (pat__op_of(unblock))
        pat__route_to_slot(pat__op_of(unblock), pat__command_at(line->sent.next)->slot);
    pat__request_errand(engine, unblock);
    pat__engine_start_timer(engine, timer, line->unblock_pause_ms, send_unblock);
    line->unblock_pause_ms *= 2;
}

void pat__line_unblock(pat__line *line) {
    if (!line->connection || pat__timer_is_active(&line->idle))
        return;
    line->unblock_pause_ms = FIRST_UNBLOCK_PAUSE_MS;
    pat__engine_start_timer(line->node->engine, &line->idle, 0, send_unblock);
}
