#include "core/command.h"

#include "core/number.h"
#include "core/op.h"
#include "core/wire.h"

#include <stdlib.h>

static bool make_room(pat__op *op) {
    if (op->command_count < op->command_capacity)
        return true;
    pat__command *const more = pat__op_alloc_result(op, op->command_capacity * 2 * sizeof *more);
    if (!more)
        return false;
    memcpy(more, op->commands, op->command_count * sizeof *more);
    if (op->commands != op->first_commands)
        free(op->commands);
    op->commands = more;
    op->command_capacity *= 2;
    return true;
}

static void begin(pat__op *op, pat__effect effect, const pat__script *script) {
    if (op->status != PAT_OK || !make_room(op))
        return;
    op->commands[op->command_count++] = (pat__command){.op = op,
                                                       .script = script,
                                                       .effect = effect,
                                                       .slot = PAT__NO_SLOT,
                                                       .shared.start = op->words.len};
}

static pat__command *latest(pat__op *op) {
    return op->status == PAT_OK ? &op->commands[op->command_count - 1] : NULL;
}

static void add_word(pat__op *op, const pat_str *parts, size_t count, bool is_key) {
    pat__command *const command = latest(op);
    if (!command)
        return;
    const size_t length = pat__total_length(parts, count);
    char *const start = pat__buffer_reserve(&op->words, length + PAT__WORD_OVERHEAD);
    if (!start) {
        pat__op_out_of_memory(op);
        return;
    }
    const size_t size = (size_t)(pat__put_word(start, parts, count, length) - start);
    op->words.len += size;
    command->many_keys |= is_key && command->keyed;
    if (is_key && !command->keyed) {
        command->keyed = true;
        command->key_at = op->words.len - 2 - length;
        command->key_length = length;
    }
    pat__words *const words = command->has_item ? &command->own : &command->shared;
    if (is_key && command->script) {
        words->keys++;
        words->key_bytes += size;
    } else {
        words->args++;
        words->arg_bytes += size;
    }
}

void pat__send(pat__op *op, pat_effect effect, const char *name) {
    begin(op, pat__effect_of(effect), NULL);
    for (pat_str rest = pat_cstr(name); rest.len > 0;) {
        const pat_str word = pat__split(&rest, ' ');
        add_word(op, &word, 1, false);
    }
}

void pat__call(pat__op *op, const pat__script *script) {
    begin(op, script->effect, script);
}

void pat__item(pat__op *op) {
    pat__command *const command = latest(op);
    if (command) {
        command->has_item = true;
        command->own.start = op->words.len;
    }
}

void pat__merge_equal(pat__op *op) {
    pat__command *const command = latest(op);
    if (command)
        command->merge_equal = true;
}

void pat__set_rewrite(pat__op *op, pat__rewrite_fn *rewrite) {
    pat__command *const command = latest(op);
    if (command)
        command->rewrite = rewrite;
}

void pat__key_parts(pat__op *op, const pat_str *parts, size_t count) {
    add_word(op, parts, count, true);
}

void pat__arg_parts(pat__op *op, const pat_str *parts, size_t count) {
    add_word(op, parts, count, false);
}

void pat__arg_text(pat__op *op, const char *text) {
    PAT__ARG(op, pat_cstr(text));
}

void pat__arg_int(pat__op *op, int64_t value) {
    pat__digits digits;
    PAT__ARG(op, pat__format_int(&digits, value));
}

void pat__arg_double(pat__op *op, double value) {
    pat__digits digits;
    PAT__ARG(op, pat__format_double(&digits, value));
}

void pat__tolerate_error(pat__op *op) {
    pat__command *const command = latest(op);
    if (command)
        command->accepts_error = true;
}

void pat__set_repeatable(pat__op *op) {
    pat__command *const command = latest(op);
    if (command)
        command->effect.repeatable = true;
}

void pat__repeat_if_unread(pat__op *op) {
    pat__command *const command = latest(op);
    if (command)
        command->effect.repeatable = op->scratch_out;
}

void pat__may_block(pat__op *op, int64_t ms) {
    pat__command *const command = latest(op);
    if (command) {
        command->blocking = true;
        command->blocks_ms = ms;
    }
}

void pat__mark_publish(pat__op *op) {
    pat__command *const command = latest(op);
    if (command)
        command->publishes = op->is_barrier = true; /* It may announce any earlier write. */
}

void pat__route_to_slot(pat__op *op, int slot) {
    pat__command *const command = latest(op);
    if (command)
        command->slot = slot;
}
