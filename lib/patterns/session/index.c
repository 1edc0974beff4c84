/* A user's index: reading its entries, and acting on the sessions that they name. */
#include "patterns/session/store.h"

#include "core/number.h"
#include "patterns/session/evict.lua.h"
#include "patterns/session/prune.lua.h"

void pat__session_send_read_index(pat__op *op, pat_str user, int64_t last_rank) {
    char tag[PAT__TAG_LENGTH + 1];
    pat__session_user_tag(tag, user);
    pat__send(op, PAT_READS, "ZRANGE");
    pat__session_index_key(op, tag, user);
    pat__arg_int(op, 0);
    pat__arg_int(op, last_rank);
}

pat_str *pat__session_entries(pat__op *op, const redisReply *reply) {
    size_t bytes = 0;
    if (!pat__reply_strings(reply, &bytes)) {
        pat__op_unexpected(op);
        return NULL;
    }
    pat_str *const entries = pat__op_alloc(op, reply->elements * sizeof *entries + bytes);
    char *text = entries ? (char *)(entries + reply->elements) : NULL;
    for (size_t i = 0; entries && i < reply->elements; i++) {
        entries[i] = pat__copy_and_advance(&text, pat__string_at(reply, i));
        if (entries[i].len != PAT__HANDLE_LENGTH + PAT__KEY_DIGEST_LENGTH) {
            pat__op_fail(
                op, PAT_EDATA,
                "the user's index holds something that this store did not write; use another name");
            return NULL;
        }
    }
    return entries;
}

void pat__session_entry_words(pat__op *op, pat_str user, const pat_str *entries, size_t count) {
    char tag[PAT__TAG_LENGTH + 1];
    pat__session_user_tag(tag, user);
    pat__session_index_key(op, tag, user);
    for (size_t i = 0; i < count; i++)
        pat__session_key(op, tag, pat__skip(entries[i], PAT__HANDLE_LENGTH));
    for (size_t i = 0; i < count; i++)
        PAT__ARG(op, entries[i]);
}

static void call_on_entries(pat__op *op, const pat__script *script, pat_str user,
                            const pat_str *entries, size_t count) {
    for (size_t done = 0; done < count; done += PAT__SESSIONS_PER_CALL) {
        pat__call(op, script);
        pat__session_entry_words(op, user, entries + done,
                                 pat__min_size(count - done, PAT__SESSIONS_PER_CALL));
        if (script == &prune_lua) /* A burst of logins sends the same call many times. */
            pat__merge_equal(op);
    }
}

void pat__session_evict(pat__op *op, pat_str user, const pat_str *entries, size_t count) {
    call_on_entries(op, &evict_lua, user, entries, count);
}

void pat__session_prune(pat__op *op, pat_str user, const pat_str *entries, size_t count) {
    call_on_entries(op, &prune_lua, user, entries, count);
}

bool pat__session_counts(pat__op *op, const pat__replies *replies, int64_t *done, bool *missed) {
    *done = 0;
    *missed = false;
    for (size_t i = 0; i < replies->count; i++) {
        int64_t some, others;
        if (!pat__reply_unpack(replies->at[i], "nn", &some, &others) ||
            some > PAT__SESSIONS_PER_CALL)
            return pat__op_unexpected(op);
        *done += some;
        *missed |= others > 0;
    }
    return true;
}
