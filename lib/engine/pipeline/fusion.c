#include "engine/pipeline/fusion.h"

#include "core/wire.h"
#include "engine/pipeline/pipeline.h"
#include "engine/scheduler/request.h"

enum { LANES = 64, MAX_CALL_BYTES = 256 * 1024, MAX_PLAN_BYTES = 1024 * 1024 };

/* The latest call of each lane. Lanes that share an entry only lose chances to fuse. */
typedef struct {
    pat__planned *latest[LANES];
    uint64_t open; /* A bit for each entry that holds a call. */
} lanes;

/* Entry 0 is for commands that may touch any key. */
static size_t entry_of(const pat__command *command) {
    const uint64_t ordering_key = command->op->ordering_key;
    return ordering_key == 0 ? 0
                             : 1 + (size_t)((ordering_key + (uint64_t)command->slot) % (LANES - 1));
}

static bool can_join(const pat__planned *call, const pat__command *command) {
    const pat__command *const first = pat__command_at(call->commands.next);
    return call->count < PAT__MAX_FUSED && call->bytes < MAX_CALL_BYTES &&
           first->slot == command->slot && !first->delivery.unfused &&
           pat__can_fuse(first, command);
}

size_t pat__fuse(pat__list *queue, pat__list *aside, pat__planned *calls) {
    lanes plan;
    size_t count = 0, bytes = 0;
    plan.open = 0;
    while (!pat__list_empty(queue) && count < PAT__MAX_PLANNED && bytes < MAX_PLAN_BYTES) {
        pat__command *const command = pat__command_at(queue->next);
        if (aside && pat__needs_own_line(command)) {
            pat__list_move(aside, &command->link);
            continue;
        }
        const size_t entry = entry_of(command);
        const uint64_t bit = UINT64_C(1) << entry;
        const bool fusable =
            command->script && command->script->batch && !command->delivery.unfused;
        if (!fusable || !(plan.open & bit) || !can_join(plan.latest[entry], command)) {
            plan.latest[entry] = &calls[count++];
            *plan.latest[entry] = (pat__planned){0};
            pat__list_init(&plan.latest[entry]->commands);
        }
        plan.open = entry == 0 ? bit : (plan.open | bit) & ~UINT64_C(1);

        pat__planned *const call = plan.latest[entry];
        pat__list_move(&call->commands, &command->link);
        call->count++;
        call->bytes += command->op->words.len / command->op->command_count;
        bytes += command->op->words.len / command->op->command_count;
    }
    return count;
}
