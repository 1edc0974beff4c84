#include "engine/pipeline/fusion.h"

#include "core/wire.h"

enum {
    MAX_GROUP_BYTES = 256 * 1024,
    MAX_PLAN_BYTES = 1024 * 1024,
    MAX_KEYS = PAT__PLAN_KEYS * 3 / 4,
    EVALSHA_WORDS = 3
};

static bool is_fusable(const pat__command *command) {
    return !command->delivery.unfused && !command->blocking &&
           (command->merge_equal || (command->script && command->script->batch) ||
            (command->rewrite && command->has_item));
}

static bool has_unknown_keys(const pat__command *command) {
    return command->op->is_barrier || !command->keyed || (command->many_keys && !command->script);
}

static size_t item_words(const pat__command *command) {
    return command->merge_equal ? 0 : command->own.keys + command->own.args;
}

static size_t item_bytes(const pat__command *command) {
    return command->merge_equal ? 0 : command->own.key_bytes + command->own.arg_bytes;
}

static bool can_join(const pat__group *group, const pat__command *command) {
    const pat__command *const first = pat__command_at(group->commands.next);
    return group->count < PAT__MAX_GROUP && group->bytes + item_bytes(command) <= MAX_GROUP_BYTES &&
           group->words + item_words(command) <= PAT__MAX_FUSED_WORDS &&
           first->slot == command->slot && is_fusable(first) && pat__can_fuse(first, command);
}

static struct pat__key_use *use_of(pat__plan *plan, pat_str key) {
    const uint32_t hash = (uint32_t)pat__hash(key);
    size_t at = hash % PAT__PLAN_KEYS;
    while (plan->keys[at].generation == plan->generation && plan->keys[at].hash != hash)
        at = (at + 1) % PAT__PLAN_KEYS;
    if (plan->keys[at].generation != plan->generation) {
        plan->keys[at] = (struct pat__key_use){.hash = hash, .generation = plan->generation};
        plan->key_count++;
    }
    return &plan->keys[at];
}

/* Notes that group uses the command's keys. Returns the last group that it must not be moved
 * before: one that writes a key, or that reads a key which the command writes. */
static size_t use_keys(pat__plan *plan, const pat__command *command, uint8_t group) {
    size_t last_conflict = 0;
    pat__key_cursor keys = pat__keys_of(command);
    for (pat_str key; pat__next_key(&keys, &key);) {
        if (plan->key_count >= MAX_KEYS) {
            plan->first_open = plan->group_count - 1;
            return plan->first_open;
        }
        struct pat__key_use *const use = use_of(plan, key);
        uint8_t *const last = command->effect.writes ? &use->last_write : &use->last_read;
        if (use->last_write > last_conflict)
            last_conflict = use->last_write;
        if (command->effect.writes && use->last_read > last_conflict)
            last_conflict = use->last_read;
        if (group > *last)
            *last = group;
    }
    return last_conflict;
}

/* Whether the command may join an earlier group. Keys are indexed only now, so a run of commands of
 * one kind pays nothing for it. */
static bool keeps_order(pat__plan *plan, const pat__command *command, size_t group) {
    for (; plan->indexed < plan->placed; plan->indexed++)
        use_keys(plan, plan->placements[plan->indexed].command,
                 plan->placements[plan->indexed].group);
    return use_keys(plan, command, 0) <= group && group >= plan->first_open;
}

static size_t add_group(pat__plan *plan, const pat__command *command) {
    pat__group *const group = &plan->groups[plan->group_count];
    *group = (pat__group){.words = EVALSHA_WORDS + command->shared.keys + command->shared.args,
                          .bytes = command->shared.key_bytes + command->shared.arg_bytes};
    pat__list_init(&group->commands);
    return plan->group_count++;
}

static size_t choose_group(pat__plan *plan, const pat__command *command) {
    const size_t count = plan->group_count;
    if (!is_fusable(command))
        return add_group(plan, command);
    if (count > 0 && can_join(&plan->groups[count - 1], command))
        return count - 1;
    uint8_t *const candidate = &plan->candidates[pat__fusion_hash(command) % PAT__MAX_GROUPS];
    if (*candidate >= count || has_unknown_keys(command) ||
        !can_join(&plan->groups[*candidate], command) || !keeps_order(plan, command, *candidate))
        *candidate = (uint8_t)add_group(plan, command);
    return *candidate;
}

static void reset(pat__plan *plan) {
    plan->group_count = plan->first_open = plan->placed = plan->indexed = 0;
    if (plan->key_count == 0 && plan->generation != 0)
        return;
    plan->key_count = 0;
    if (++plan->generation == 0) {
        memset(plan->keys, 0, sizeof plan->keys);
        plan->generation = 1;
    }
}

void pat__fuse(pat__plan *plan, pat__list *queue, pat__list *deferred) {
    size_t bytes = 0;
    reset(plan);
    while (!pat__list_empty(queue) && plan->group_count < PAT__MAX_GROUPS &&
           plan->placed < PAT__PLAN_COMMANDS && bytes < MAX_PLAN_BYTES) {
        pat__command *const command = pat__command_at(queue->next);
        if (deferred && pat__needs_dedicated(command)) {
            pat__list_move(deferred, &command->link);
            continue;
        }
        const size_t index = choose_group(plan, command);
        pat__group *const group = &plan->groups[index];
        pat__list_move(&group->commands, &command->link);
        group->count++;
        group->words += item_words(command);
        group->bytes += item_bytes(command);
        bytes += command->shared.key_bytes + command->shared.arg_bytes + item_bytes(command);
        plan->placements[plan->placed++] = (struct pat__placement){command, (uint8_t)index};
        if (has_unknown_keys(command))
            plan->first_open = index;
    }
}
