#include "core/key_list.h"

#include "core/wire.h"

size_t pat__key_list_size(size_t prefix_length, const pat_str *suffixes, size_t count) {
    return count * (prefix_length + PAT__WORD_OVERHEAD) + pat__total_length(suffixes, count);
}

void pat__key_list_init(pat__key_list *list, char *storage, pat_str prefix, const pat_str *suffixes,
                        size_t count) {
    char *end = storage;
    for (size_t i = 0; i < count; i++)
        end = pat__put_word(end, PAT__PARTS(prefix, suffixes[i]), prefix.len + suffixes[i].len);
    *list = (pat__key_list){prefix, {storage, (size_t)(end - storage)}, (uint32_t)count};
}

void pat__call_with_keys(pat__op *op, const pat__script *script, const pat__key_list *keys) {
    pat__call(op, script);
    PAT__KEY(op, keys->first);
    if (!pat__op_ok(op))
        return;
    char *const to = pat__buffer_reserve(&op->words, keys->rest.len);
    if (!to) {
        pat__op_out_of_memory(op);
        return;
    }
    pat__command *const command = &op->commands[op->command_count - 1];
    memcpy(to, keys->rest.ptr, keys->rest.len);
    op->words.len += keys->rest.len;
    command->shared.keys += keys->rest_count;
    command->shared.key_bytes += keys->rest.len;
    command->many_keys = true;
}
