#include "engine/routing/router.h"

#include "core/wire.h"
#include "engine/routing/node.h"
#include "engine/scheduler/request.h"

static void enqueue(pat__node *node, pat__command *command) {
    if (pat__gate_add(&node->gate, command))
        command->delivery.routed = true;
}

void pat__route(pat__engine *engine) {
    pat__topology *const topology = &engine->topology;
    pat__list *const commands = &engine->returned;
    pat__list_move_all(commands, &engine->fresh);
    if (pat__list_empty(commands))
        return;

    const bool usable = pat__topology_usable(engine);
    while (!pat__list_empty(commands)) {
        pat__command *const command = pat__command_at(commands->next);
        command->delivery.asking = false;
        if (!usable) {
            pat__gate_add(&topology->gate, command);
            continue;
        }
        if (topology->kind == PAT__CLUSTER && command->slot == PAT__NO_SLOT && command->keyed)
            command->slot = pat__key_slot(pat__command_key(command));
        pat__node *const node = pat__topology_node(engine, command->slot);
        if (node)
            enqueue(node, command);
        else
            pat__command_fail(command, &pat__no_memory);
    }
}

static void on_delay_over(pat__timer *timer) {
    pat__engine *const engine = PAT__CONTAINER_OF(timer, pat__engine, delay);
    pat__list_move_all(&engine->returned, &engine->delayed);
}

static void delay(pat__engine *engine, pat__command *command) {
    command->delivery.cause = engine->last_refusal.message;
    pat__list_move(&engine->delayed, &command->link);
    if (!pat__timer_is_active(&engine->delay))
        pat__engine_start_timer(engine, &engine->delay,
                                pat__engine_backoff_ms(engine, command->delivery.refusals / 2U),
                                on_delay_over);
}

static void note_retry(pat__engine *engine, const pat__command *command) {
    pat__count(&engine->statistics.retries, 1);
    pat__engine_schedule(engine);
    pat__task_try_to_stop(pat__task_of(command));
}

void pat__retry(pat__engine *engine, pat__command *command, pat__when when) {
    command->delivery.cause = engine->last_refusal.message;
    if (when == PAT__LATER)
        delay(engine, command);
    else
        pat__list_move(&engine->returned, &command->link);
    note_retry(engine, command);
}

void pat__redirect_to(pat__node *node, pat__command *command, bool asking) {
    /* Each key of a batch is on its own while its slot moves. */
    command->delivery.asking = asking;
    command->delivery.unfused |= asking;
    enqueue(node, command);
    note_retry(node->engine, command);
}

void pat__return_all(pat__engine *engine, pat__list *commands) {
    PAT__EACH (at, commands)
        pat__command_at(at)->delivery.cause = NULL;
    pat__list_move_all(&engine->returned, commands);
    pat__engine_schedule(engine);
}

void pat__delay_all(pat__engine *engine, pat__list *commands) {
    PAT__EACH (at, commands)
        delay(engine, pat__command_at(at));
}
