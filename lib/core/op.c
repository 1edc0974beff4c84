/* Making an operation, and what its constructor and steps may call. */
#include "core/op.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/run.h"

#include <stdalign.h>
#include <stdlib.h>

struct pat__allocation {
    struct pat__allocation *next;
    max_align_t memory[];
};

/* Stands for an operation that could not be allocated. It is compared, never read or written. */
static const max_align_t no_memory;

static struct pat_op_state *no_memory_state(void) {
    const union {
        const void *marker;
        struct pat_op_state *state;
    } pointer = {&no_memory};
    return pointer.state;
}

static void use_inline_storage(pat__op *op) {
    op->commands = op->first_commands;
    op->command_capacity = PAT__COUNT(op->first_commands);
    op->words = (pat__buffer){op->first_words, 0, sizeof op->first_words, true};
}

void *pat__op_new(const pat__op_kind *kind, const void *handle, void *out) {
    const size_t size = kind->size ? kind->size : sizeof(pat__op);
    const size_t scratch_at = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    const size_t total = out ? size : scratch_at + kind->out_size;
    pat__op *const op = malloc(total);
    if (!op) {
        if (out && !kind->in_place)
            memset(out, 0, kind->out_size);
        return NULL;
    }
    memset(op, 0, offsetof(pat__op, first_commands));
    memset(op + 1, 0, total - sizeof *op);
    op->kind = kind;
    op->step = kind->step;
    op->scratch_out = !out;
    op->out = out ? out : (char *)op + scratch_at;
    use_inline_storage(op);
    if (handle) {
        pat__handle_retain(handle);
        op->handle = handle;
    } else if (kind->handle) {
        pat__op_fail(op, PAT_EINVAL, "%s is NULL", kind->handle);
    }
    return op;
}

pat_op pat__op_ready(void *state) {
    pat__op *const op = state;
    if (!op)
        return (pat_op){no_memory_state()};
    if (!op->kind->in_place)
        memset(op->out, 0, op->kind->out_size);
    return (pat_op){op};
}

pat__op *pat__op_of(pat_op op) {
    return op.state == no_memory_state() ? NULL : op.state;
}

static void free_kept(pat__op *op) {
    while (op->kept) {
        struct pat__allocation *const kept = op->kept;
        op->kept = kept->next;
        free(kept);
    }
}

void pat__op_clear(pat__op *op) {
    for (size_t i = 0; i < op->command_count; i++)
        pat__reply_free(op->commands[i].reply);
    if (op->commands != op->first_commands)
        free(op->commands);
    free_kept(op);
    pat__buffer_free(&op->words);
    free(op->message);
    free(op->retry_cause);
}

void pat__op_free(pat__op *op) {
    pat__op_clear(op);
    pat__handle_release(op->handle);
    free(op);
}

void pat__op_reset(pat__op *op) {
    enum { KEPT_BYTES = 64 * 1024 };
    if (!op->commands || op->status != PAT_OK || op->words.capacity > KEPT_BYTES) {
        if (op->commands)
            pat__op_clear(op);
        memset(op, 0, offsetof(pat__op, first_commands));
        use_inline_storage(op);
    }
    free_kept(op);
    op->command_count = op->words.len = 0;
}

bool pat__op_fail_as(pat__op *op, const pat_error *error) {
    if (op->status == PAT_OK) {
        op->status = error->status;
        op->message = strdup(error->message);
    }
    return false;
}

bool pat__op_fail(pat__op *op, pat_status status, const char *format, ...) {
    pat_error error;
    va_list values;
    va_start(values, format);
    pat__verror(&error, status, format, values);
    va_end(values);
    return pat__op_fail_as(op, &error);
}

bool pat__op_unexpected(pat__op *op) {
    return pat__op_fail(op, PAT_EPROTOCOL, "the server's reply is not what the command yields");
}

bool pat__op_out_of_memory(pat__op *op) {
    return pat__op_fail(op, PAT_ENOMEM, "out of memory");
}

void *pat__op_alloc_result(pat__op *op, size_t size) {
    void *const memory = malloc(size ? size : 1);
    if (!memory)
        pat__op_out_of_memory(op);
    return memory;
}

void *pat__op_alloc(pat__op *op, size_t size) {
    struct pat__allocation *const kept = pat__op_alloc_result(op, sizeof *kept + size);
    if (!kept)
        return NULL;
    kept->next = op->kept;
    op->kept = kept;
    return kept->memory;
}

pat_str pat__op_copy(pat__op *op, const pat_str *parts, size_t count) {
    const size_t length = pat__total_length(parts, count);
    char *const copy = pat__op_alloc(op, length + 1);
    if (!copy)
        return PAT__LIT("");
    *pat__join(copy, parts, count) = '\0';
    return (pat_str){copy, length};
}

int64_t pat__op_wait_left_ms(const pat__op *op) {
    if (op->max_wait_ms == 0 || op->started_ms == 0)
        return op->max_wait_ms;
    /* One more, because the clock counts whole milliseconds and a wait must not end early. */
    return pat__max(0, op->started_ms + op->max_wait_ms + 1 - pat__monotonic_ms());
}

bool pat__op_wait(pat__op *op, int64_t ms) {
    op->pause_ms = pat__min(pat__max(ms, 1), pat__op_wait_left_ms(op));
    op->wait_expired = op->pause_ms == 0;
    return op->pause_ms > 0;
}

void pat__step_flag(pat__op *op, const pat__replies *replies) {
    int64_t value;
    if (pat__reply_int(replies->at[0], &value))
        *(bool *)op->out = value != 0;
    else
        pat__op_unexpected(op);
}

void pat__step_count(pat__op *op, const pat__replies *replies) {
    int64_t value;
    if (!pat__reply_int(replies->at[0], &value) || value < 0)
        pat__op_unexpected(op);
    else if (op->kind->out_size > 0)
        *(int64_t *)op->out = value;
}
