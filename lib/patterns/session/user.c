/* Operations on all of a user's sessions. Each reads the index and then acts on the keys that it
 * names. A session may get a new id in between, and then the operation reads the index again. */
#include "patterns/session/import.h"
#include "patterns/session/open.h"

#include "core/number.h"
#include "patterns/session/set_user.lua.h"

#include <stdlib.h>

typedef struct {
    pat__session_op kept; /* Its id is the session that pat_session_destroy_user() keeps. */
    pat_str user, handle;
    char tag[PAT__TAG_LENGTH + 1];
    pat__step_fn *on_index;
    int64_t last_rank; /* How much of the index to read at once. */
    const pat_field *fields;
    size_t field_count;
    bool is_second_pass;
} user_op;

static void send_read_index(user_op *self) {
    pat__op *const op = &self->kept.op;
    pat__session_send_read_index(op, self->user, self->last_rank);
    op->step = self->on_index;
}

static bool begin(user_op *self, pat_str user, int64_t last_rank) {
    pat__op *const op = (pat__op *)self;
    if (!pat__op_ok(op) || !pat__check_subject(op, "user", user))
        return false;
    if (user.len == 0)
        return pat__op_fail(op, PAT_EINVAL, "user is empty: anonymous sessions belong to no user");
    self->user = pat__op_copy(op, &user, 1);
    self->on_index = op->kind->step;
    self->last_rank = last_rank;
    pat__session_user_tag(self->tag, user);
    return pat__op_ok(op);
}

/* A login may have handed over one of the user's own sessions: see login.c. The reply is nil if
 * none has. */
static void send_find_handover(user_op *self) {
    pat__send(&self->kept.op, PAT_READS, "HGET");
    pat__session_handover_key(&self->kept.op, self->tag, self->user);
    pat__arg_text(&self->kept.op, "t");
}

static void send_delete_handover(user_op *self) {
    pat__send(&self->kept.op, PAT_REPEATABLE, "DEL");
    pat__session_handover_key(&self->kept.op, self->tag, self->user);
}

static bool imports_users(const pat__op *op) {
    return ((const pat_sessions *)op->handle)->import_user_field.ptr != NULL;
}

/* Evicts the entries that have the operation's handle, or those that do not. */
static void evict_where(user_op *self, const redisReply *index, bool has_handle,
                        pat__step_fn *next) {
    pat__op *const op = &self->kept.op;
    pat_str *const entries = pat__session_entries(op, index);
    size_t count = 0;
    for (size_t i = 0; entries && i < index->elements; i++)
        if (pat__equal(pat__session_handle_in(entries[i]), self->handle) == has_handle)
            entries[count++] = entries[i];
    pat__session_evict(op, self->user, entries, count);
    op->step = next;
}

#define FOR_USER(its_name) .name = (its_name), .handle = "store", .size = sizeof(user_op)

static void read_revoked(pat__op *op, const pat__replies *replies) {
    int64_t ended;
    bool missed;
    if (!pat__session_counts(op, replies, &ended, &missed))
        return;
    *(bool *)op->out |= ended > 0;
    if (missed)
        send_read_index((user_op *)op);
}

static void revoke_listed(pat__op *op, const pat__replies *replies) {
    evict_where((user_op *)op, replies->at[0], true, read_revoked);
}

pat_op pat_session_revoke(const pat_sessions *store, pat_str user, pat_str handle, bool *found) {
    static const pat__op_kind kind = {FOR_USER("session_revoke"), .out_size = sizeof *found,
                                      .step = revoke_listed};
    user_op *const self = pat__op_new(&kind, store, found);
    if (begin(self, user, -1) && pat__check_subject(&self->kept.op, "handle", handle)) {
        self->handle = pat__op_copy(&self->kept.op, &handle, 1);
        send_read_index(self);
    }
    return pat__op_ready(self);
}

static void send_find_remaining(user_op *self) {
    send_read_index(self);
    send_find_handover(self);
}

static void find_remaining(pat__op *op, const pat__replies *replies) {
    (void)replies;
    send_find_remaining((user_op *)op);
}

static void read_destroyed(pat__op *op, const pat__replies *replies) {
    int64_t ended;
    bool missed;
    if (!pat__session_counts(op, replies, &ended, &missed))
        return;
    *(int64_t *)op->out += ended;
    if (ended >= PAT__SESSIONS_PER_CALL - 1) /* A whole page, less the session that is kept. */
        pat__op_progress(op);
    send_find_remaining((user_op *)op);
}

static void destroy_listed(pat__op *op, const pat__replies *replies) {
    evict_where((user_op *)op, replies->at[0], false, read_destroyed);
    if (op->command_count == 0 && !pat__reply_is_nil(replies->at[1])) {
        send_delete_handover((user_op *)op);
        op->step = find_remaining;
    }
}

/* Imports are barred before the index is read, so that it lists every one that got through. */
static void destroy_others(pat__session_op *kept) {
    user_op *const self = (user_op *)kept;
    if (imports_users(&kept->op)) {
        pat__session_bar_imports(&kept->op, self->user);
        kept->op.step = find_remaining;
    } else {
        send_find_remaining(self);
    }
}

static void read_kept(pat__op *op, const pat__replies *replies) {
    user_op *const self = (user_op *)op;
    pat__session_record record;
    if (pat__session_follow(&self->kept, replies->at[0]))
        return;
    if (pat__session_read(op, replies->at[0], &record) && pat__equal(record.user, self->user))
        self->handle = pat__op_copy(op, &record.handle, 1);
    destroy_others(&self->kept);
}

static void send_read_kept(pat__session_op *kept) {
    pat__session_send_read(kept);
    kept->op.step = read_kept;
}

pat_op pat_session_destroy_user(const pat_sessions *store, pat_str user, pat_str keep_id,
                                int64_t *destroyed) {
    static const pat__op_kind kind = {FOR_USER("session_destroy_user"),
                                      .out_size = sizeof *destroyed, .step = destroy_listed};
    user_op *const self = pat__op_new(&kind, store, destroyed);
    if (begin(self, user, PAT__SESSIONS_PER_CALL - 1))
        pat__session_open(&self->kept, keep_id, PAT__TO_READ, send_read_kept, destroy_others);
    return pat__op_ready(self);
}

static void update_again(pat__op *op, const pat__replies *replies) {
    (void)replies;
    *(int64_t *)op->out = 0;
    send_read_index((user_op *)op);
}

/* A new session could still get the old values, from a session that was handed over or one that is
 * not imported yet. This stops both, and then updates any session that has got them meanwhile. */
static void stop_old_values(user_op *self, bool has_handover) {
    pat__op *const op = &self->kept.op;
    if (self->is_second_pass)
        return;
    self->is_second_pass = true;
    if (has_handover)
        send_delete_handover(self);
    if (imports_users(op))
        pat__session_amend_imports(op, self->user, self->fields, self->field_count);
    op->step = update_again;
}

static void read_updated(pat__op *op, const pat__replies *replies) {
    const pat__replies counts = {.at = replies->at, .count = replies->count - 1};
    bool missed;
    if (!pat__session_counts(op, &counts, op->out, &missed))
        return;
    if (*(int64_t *)op->out == 0)
        pat__op_unchanged(op);
    if (missed)
        update_again(op, replies);
    else
        stop_old_values((user_op *)op, !pat__reply_is_nil(replies->at[counts.count]));
}

static void update_listed(pat__op *op, const pat__replies *replies) {
    user_op *const self = (user_op *)op;
    const pat_str *const entries = pat__session_entries(op, replies->at[0]);
    for (size_t done = 0; entries && done < replies->at[0]->elements;
         done += PAT__SESSIONS_PER_CALL) {
        pat__call(op, &set_user_lua);
        pat__session_entry_words(
            op, self->user, entries + done,
            pat__min_size(replies->at[0]->elements - done, PAT__SESSIONS_PER_CALL));
        pat__arg_int(op, (int64_t)((const pat_sessions *)op->handle)->max_bytes);
        pat__arg_int(op, (int64_t)replies->at[0]->elements);
        pat__session_field_words(op, self->fields, self->field_count);
    }
    send_find_handover(self);
    op->step = read_updated;
}

pat_op pat_session_set_user(const pat_sessions *store, pat_str user, const pat_field *fields,
                            size_t count, int64_t *updated) {
    static const pat__op_kind kind = {FOR_USER("session_set_user"), .out_size = sizeof *updated,
                                      .step = update_listed};
    user_op *const self = pat__op_new(&kind, store, updated);
    if (begin(self, user, -1)) {
        self->fields = pat__session_keep_fields(&self->kept.op, fields, &count);
        self->field_count = count;
        send_read_index(self);
    }
    return pat__op_ready(self);
}

void pat_session_roster_clear(pat_session_roster *roster) {
    if (!roster)
        return;
    for (size_t i = 0; i < roster->count; i++)
        pat__free_const(roster->sessions[i].fields);
    pat__free_const(roster->sessions);
    *roster = (pat_session_roster){0};
}

static void clear_roster(void *roster) {
    pat_session_roster_clear(roster);
}

static int by_age(const void *a, const void *b) {
    return strcmp(((const pat_session *)a)->handle.ptr, ((const pat_session *)b)->handle.ptr);
}

static void read_listed(pat__op *op, const pat__replies *replies) {
    pat_session_roster *const roster = op->out;
    pat_session *const sessions = pat__op_alloc_result(op, replies->count / 2 * sizeof *sessions);
    roster->sessions = sessions;
    for (size_t i = 0; sessions && i < replies->count; i += 2) {
        pat_session *const session = &sessions[roster->count];
        pat__session_record record;
        pat_str salt;
        *session = (pat_session){0};
        if (pat__session_is_replaced(replies->at[i], &salt)) {
            pat_session_roster_clear(roster);
            send_read_index((user_op *)op);
            return;
        }
        if (!pat__session_read(op, replies->at[i], &record) ||
            !pat__session_fill(op, session, NULL, &record))
            continue;
        roster->count++;
        if (!pat__reply_int(replies->at[i + 1], &session->ttl_ms))
            pat__op_unexpected(op);
        session->ttl_ms = pat__max(0, session->ttl_ms);
    }
    if (sessions)
        qsort(sessions, roster->count, sizeof *sessions, by_age);
}

static void send_read_listed(pat__op *op, const pat__replies *replies) {
    static const char *const commands[] = {"HVALS", "PTTL"};
    const pat_str *const entries = pat__session_entries(op, replies->at[0]);
    for (size_t i = 0; entries && i < replies->at[0]->elements * 2; i++) {
        pat__send(op, PAT_READS, commands[i % 2]);
        pat__session_key(op, ((user_op *)op)->tag, pat__skip(entries[i / 2], PAT__HANDLE_LENGTH));
    }
    op->step = read_listed;
}

pat_op pat_session_list(const pat_sessions *store, pat_str user, pat_session_roster *out) {
    static const pat__op_kind kind = {FOR_USER("session_list"), .out_size = sizeof *out,
                                      .step = send_read_listed, .clear = clear_roster};
    user_op *const self = pat__op_new(&kind, store, out);
    if (begin(self, user, -1))
        send_read_index(self);
    return pat__op_ready(self);
}
