/* A session is created at once, even past max_per_user. Further steps then list the user's older
 * sessions, prune those that no longer exist, and evict the surplus.
 *
 * Listing takes time in line with the user's sessions, so in a burst most logins skip it and leave
 * the work to a newer one. The newest always does it. */
#include "patterns/session/create.h"

#include "core/number.h"
#include "patterns/session/create.lua.h"
#include "patterns/session/older.lua.h"

#include <stdlib.h>

enum { LARGE_SURPLUS = 64 };

static pat__step_fn read_created, read_older;

static pat__session_creation *creation_of(pat__op *op) {
    return ((pat__session_op *)op)->creation;
}

static void finish(pat__op *op) {
    creation_of(op)->done((pat__session_op *)op);
}

static void send_list_older(pat__op *op, bool may_skip) {
    const pat__session_creation *const self = creation_of(op);
    pat__call(op, &older_lua);
    pat__session_index_key(op, self->id.text, self->user);
    PAT__ARG(op, {self->handle, sizeof self->handle}, pat__session_digest(&self->id));
    pat__arg_int(op, may_skip);
    op->step = read_older;
}

static void read_evicted(pat__op *op, const pat__replies *replies) {
    int64_t ended;
    bool missed;
    if (!pat__session_counts(op, replies, &ended, &missed))
        return;
    if (missed) /* One may have moved to a new id. */
        send_list_older(op, true);
    else
        finish(op);
}

static void evict_surplus(pat__op *op) {
    const pat__session_creation *const self = creation_of(op);
    const pat_sessions *const store = op->handle;
    pat__session_evict(op, self->user, self->older,
                       self->older_count + 1 - (size_t)store->max_per_user);
    op->step = read_evicted;
}

static void read_older_pruned(pat__op *op, const pat__replies *replies) {
    int64_t gone;
    bool missed;
    creation_of(op)->pruned = true;
    if (!pat__session_counts(op, replies, &gone, &missed))
        return;
    if (gone > 0)
        send_list_older(op, true);
    else
        evict_surplus(op);
}

static int by_handle(const void *a, const void *b) {
    return strcmp(((const pat_str *)a)->ptr, ((const pat_str *)b)->ptr);
}

static void read_older(pat__op *op, const pat__replies *replies) {
    pat__session_creation *const self = creation_of(op);
    const pat_sessions *const store = op->handle;
    const size_t listed = replies->at[0]->elements;
    pat_str *const entries = pat__session_entries(op, replies->at[0]);
    pat_str *const older = entries ? pat__op_alloc(op, listed * sizeof *older) : NULL;
    if (!older)
        return;
    /* A handle later than the new one dates from before the server's clock was set back. Such
     * sessions go first, or they would outlast every login until the clock caught up. */
    size_t first = 0;
    qsort(entries, listed, sizeof *entries, by_handle);
    while (first < listed && memcmp(entries[first].ptr, self->handle, sizeof self->handle) <= 0)
        first++;
    self->older = older;
    self->older_count = 0;
    for (size_t i = 0; i < listed; i++) {
        const pat_str entry = entries[(first + i) % listed];
        if (!pat__equal(pat__session_handle_in(entry), self->replaced))
            older[self->older_count++] = entry;
    }

    if (self->older_count < (size_t)store->max_per_user) {
        finish(op);
    } else if (self->pruned) {
        evict_surplus(op);
    } else {
        pat__session_prune(op, self->user, older, self->older_count);
        op->step = read_older_pruned;
    }
}

static void send_create(pat__op *op) {
    const pat__session_creation *const self = creation_of(op);
    const pat_sessions *const store = op->handle;
    const bool has_user = self->user.len > 0, imports = self->import_record != NULL;
    const pat__session_record record = {.user = self->user,
                                        .idle_ms = self->lifetime.idle_ms,
                                        .absolute_ms = self->lifetime.absolute_ms};
    const pat_str space = PAT__LIT(" ");
    pat__digits digits[3];
    pat__call(op, &create_lua[has_user][imports]);
    if (imports)
        pat__session_import_record_key(op, self->import_record);
    if (imports && has_user)
        pat__session_pending_key(op, self->id.text, self->user);
    pat__session_lifetime_words(op, &self->id, &record);
    PAT__ARG(
        op, space, pat__format_int(&digits[0], record.idle_ms), space,
        pat__format_int(&digits[1], record.absolute_ms), space,
        pat__format_int(&digits[2], (int64_t)pat__session_field_bytes(self->fields, self->count)));
    pat__arg_text(op, self->next_step);
    if (has_user) {
        pat__arg_int(op, store->max_per_user);
        pat__arg_int(op, store->keep_oldest);
        PAT__ARG(op, self->replaced);
    }
    pat__arg_text(op, "u");
    PAT__ARG(op, PAT__LIT("u"), {self->csrf, sizeof self->csrf}, self->user);
    pat__session_field_words(op, self->fields, self->count);
    if (imports) {
        PAT__ARG(op, self->salt);
        pat__arg_int(op, self->import_record_ms);
    }
    op->step = read_created;
}

static void read_pruned(pat__op *op, const pat__replies *replies) {
    int64_t gone;
    bool missed;
    pat__op_unchanged(op);
    if (pat__session_counts(op, replies, &gone, &missed))
        send_create(op);
}

static void prune_listed(pat__op *op, const pat__replies *replies) {
    const pat_str *const entries = pat__session_entries(op, replies->at[0]);
    if (!entries)
        return;
    pat__session_prune(op, creation_of(op)->user, entries, replies->at[0]->elements);
    op->step = read_pruned;
    if (replies->at[0]->elements == 0)
        send_create(op);
}

/* keep_oldest has refused the session. Entries of sessions that no longer exist must not count, so
 * the first time this prunes them and tries again. */
static void handle_refusal(pat__op *op) {
    pat__session_creation *const self = creation_of(op);
    pat__op_unchanged(op);
    if (self->pruned) {
        self->refused = true;
        finish(op);
        return;
    }
    self->pruned = true;
    pat__session_send_read_index(op, self->user, -1);
    pat__merge_equal(op);
    op->step = prune_listed;
}

/* The script replies with only the record, since the caller has all the rest. */
static bool read_record(pat__op *op, const redisReply *reply) {
    pat__session_creation *const self = creation_of(op);
    pat__session_record record = {.fields = self->fields,
                                  .field_count = self->count,
                                  .csrf = {self->csrf, sizeof self->csrf},
                                  .user = self->user};
    record.text_bytes = (PAT__TOKEN_LENGTH + 1) + (PAT__HANDLE_LENGTH + 1) + (self->user.len + 1) +
                        pat__session_field_bytes(self->fields, self->count) + 2 * self->count;
    if (!pat__session_read_numbers(op, reply, &record))
        return false;
    memcpy(self->handle, record.handle.ptr, sizeof self->handle);
    return !self->out || pat__session_fill(op, self->out, &self->id, &record);
}

/* In a burst that never pauses there is always a newer login. So one also does the work itself
 * whenever the surplus has doubled, which costs the same for each login on average. */
static bool may_leave_to_newer(int64_t surplus) {
    return surplus < LARGE_SURPLUS || (surplus & (surplus - 1)) != 0;
}

static void read_created(pat__op *op, const pat__replies *replies) {
    pat__session_creation *const self = creation_of(op);
    const redisReply *const reply = replies->at[0];
    const bool has_limit = self->user.len > 0 && ((const pat_sessions *)op->handle)->max_per_user;
    int64_t surplus;
    pat_str salt;
    if (self->import_record && pat__reply_unpack(reply, "s", &salt)) {
        pat__op_unchanged(op);
        self->salt = pat__op_copy(op, &salt, 1);
        finish(op);
    } else if (has_limit && reply->type == REDIS_REPLY_INTEGER) {
        handle_refusal(op);
    } else if (!has_limit || !pat__reply_has(reply, 2)) {
        if (read_record(op, reply))
            finish(op);
    } else if (!pat__reply_int(reply->element[1], &surplus)) {
        pat__op_unexpected(op);
    } else if (read_record(op, reply->element[0])) {
        send_list_older(op, may_leave_to_newer(surplus));
    }
}

void pat__session_start(pat__session_op *self, pat__session_creation *creation) {
    self->creation = creation;
    send_create(&self->op);
}
