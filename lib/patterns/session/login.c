/* Starting a session, in place of an old one if there is one.
 *
 * The two may be in different slots, so a login has steps: read the old session, create the new
 * one, evict those over max_per_user, delete the old one, and copy the fields that it had at that
 * moment. The old one is deleted only once the new one exists, so a login that is refused loses
 * nothing. */
#include "patterns/session/store.h"

#include "core/number.h"
#include "patterns/session/create.lua.h"
#include "patterns/session/inherit.lua.h"

/* Keeps a call within the 3,999 words that some managed services accept. */
enum { FIELDS_PER_CALL = 1900 };

typedef struct {
    pat__session_op old;
    bool has_old;
    bool inherits;            /* The old session had fields to copy when it was first read. */
    bool pruned;              /* The index has been cleared of sessions that no longer exist. */
    pat_str replaced;         /* The old session's handle, if it is the same user's. */
    const char *last_surplus; /* The handle of the newest session that must be evicted. */
    pat__session_id id;
    char csrf[PAT__TOKEN_LENGTH];
    pat_str user;
    const pat_field *fields;
    size_t count;
    pat_session_lifetime lifetime;
} login_op;

static bool is_given(const login_op *self, pat_str name) {
    for (size_t i = 0; i < self->count; i++)
        if (pat__equal(self->fields[i].name, name))
            return true;
    return false;
}

static bool next_inherited(const login_op *self, const pat__session_record *old, size_t *at,
                           pat_field *field) {
    if (old->user.len > 0 && !pat__equal(old->user, self->user))
        return false;
    while (pat__session_next_field(old, at, field))
        if (!is_given(self, field->name))
            return true;
    return false;
}

static size_t given_bytes(const login_op *self) {
    size_t bytes = 0;
    for (size_t i = 0; i < self->count; i++)
        bytes += self->fields[i].name.len + self->fields[i].value.len;
    return bytes;
}

static void read_inherited(pat__op *op, const pat__replies *replies) {
    pat__session_record record;
    if (pat__session_read(op, replies->at[replies->count - 1], &record))
        pat__session_fill(op, op->out, &((login_op *)op)->id, &record);
    else
        pat_session_clear(op->out); /* The user was logged out everywhere meanwhile. */
}

static void read_deleted(pat__op *op, const pat__replies *replies) {
    login_op *const self = (login_op *)op;
    pat__session_record old;
    pat_field field;
    size_t at = 0;
    if (pat__session_follow(&self->old, replies->at[0]) ||
        !pat__session_read(op, replies->at[0], &old))
        return;
    op->step = pat__session_read_unlisted;
    pat__session_unlist(&self->old, &old);
    for (size_t i = 0; next_inherited(self, &old, &at, &field); i++) {
        if (i % FIELDS_PER_CALL == 0) {
            pat__call(op, &inherit_lua);
            pat__session_id_key(op, &self->id);
            op->step = read_inherited;
        }
        pat__session_field_words(op, &field, 1);
    }
}

static void delete_old(login_op *self) {
    self->old.send = pat__session_send_destroy;
    self->old.op.step = read_deleted;
    if (self->has_old)
        pat__session_send_destroy(&self->old);
}

static pat__step_fn read_evicted;
static void create(login_op *self);

/* Evicts the listed sessions that are no newer than last_surplus. */
static void evict_surplus(login_op *self, const redisReply *listed) {
    pat__op *const op = &self->old.op;
    pat_str *const entries = pat__session_entries(op, listed);
    size_t count = 0;
    if (entries && listed->elements > 0 && !self->last_surplus)
        self->last_surplus = entries[listed->elements - 1].ptr;
    for (size_t i = 0; entries && i < listed->elements; i++)
        if (memcmp(entries[i].ptr, self->last_surplus, PAT__HANDLE_LENGTH) <= 0 &&
            !pat__equal(pat__session_handle_in(entries[i]), self->replaced))
            entries[count++] = entries[i];
    pat__session_evict(op, self->user, entries, count);
    op->step = read_evicted;
    if (count == 0)
        delete_old(self);
}

static void read_index(pat__op *op, const pat__replies *replies) {
    evict_surplus((login_op *)op, replies->at[0]);
}

static void read_evicted(pat__op *op, const pat__replies *replies) {
    login_op *const self = (login_op *)op;
    int64_t ended;
    bool missed;
    if (!pat__session_counts(op, replies, &ended, &missed))
        return;
    if (missed) { /* One may have moved to a new id. */
        pat__session_send_read_index(op, self->user, -1);
        op->step = read_index;
    } else {
        delete_old(self);
    }
}

static void read_pruned(pat__op *op, const pat__replies *replies) {
    login_op *const self = (login_op *)op;
    int64_t gone;
    bool missed;
    pat__op_unchanged(op);
    self->pruned = true;
    if (pat__session_counts(op, replies, &gone, &missed))
        create(self);
}

/* The user is at max_per_user. Entries of sessions that no longer exist must not count, so the
 * first time this prunes them and tries again. The second time, keep_oldest has refused the login.
 */
static void handle_limit(login_op *self, const redisReply *listed) {
    pat__op *const op = &self->old.op;
    const pat_str *const entries = self->pruned ? NULL : pat__session_entries(op, listed);
    pat__op_unchanged(op);
    ((pat_session *)op->out)->refused = self->pruned;
    if (entries)
        pat__session_prune(op, self->user, entries, listed->elements);
    op->step = read_pruned;
}

/* The script replies with only the record, since the caller has all the rest. */
static bool fill_created(login_op *self, const redisReply *reply) {
    pat__op *const op = &self->old.op;
    pat__session_record record = {.fields = self->fields,
                                  .field_count = self->count,
                                  .csrf = {self->csrf, sizeof self->csrf},
                                  .user = self->user};
    record.text_bytes = (PAT__TOKEN_LENGTH + 1) + (PAT__HANDLE_LENGTH + 1) + (self->user.len + 1) +
                        given_bytes(self) + 2 * self->count;
    return pat__session_read_numbers(op, reply, &record) &&
           pat__session_fill(op, op->out, &self->id, &record);
}

static void read_created(pat__op *op, const pat__replies *replies) {
    login_op *const self = (login_op *)op;
    const redisReply *const reply = replies->at[0];
    if (!pat__reply_has(reply, 2)) {
        if (fill_created(self, reply))
            delete_old(self);
    } else if (pat__reply_is_nil(reply->element[0])) {
        handle_limit(self, reply->element[1]);
    } else if (fill_created(self, reply->element[0])) {
        evict_surplus(self, reply->element[1]);
    }
}

static void create(login_op *self) {
    pat__op *const op = &self->old.op;
    const pat_sessions *const store = op->handle;
    const pat__session_record record = {.user = self->user,
                                        .idle_ms = self->lifetime.idle_ms,
                                        .absolute_ms = self->lifetime.absolute_ms};
    const pat_str space = PAT__LIT(" ");
    pat__digits digits[3];
    pat__call(op, &create_lua[self->user.len > 0]);
    pat__session_lifetime_words(op, &self->id, &record);
    PAT__ARG(op, space, pat__format_int(&digits[0], record.idle_ms), space,
             pat__format_int(&digits[1], record.absolute_ms), space,
             pat__format_int(&digits[2], (int64_t)given_bytes(self)));
    pat__arg_text(op, self->inherits ? "inherit" : self->has_old ? "delete" : "");
    if (self->user.len > 0) {
        pat__arg_int(op, store->max_per_user);
        pat__arg_int(op, self->pruned && !store->keep_oldest);
        PAT__ARG(op, self->replaced);
    }
    pat__arg_text(op, "u");
    PAT__ARG(op, PAT__LIT("u"), pat__session_token(op, self->csrf), self->user);
    pat__session_field_words(op, self->fields, self->count);
    op->step = read_created;
}

/* Notes whether there are fields to inherit, and fails the operation if they will not fit. */
static bool check_inherited(login_op *self, const pat__session_record *old) {
    const pat_sessions *const store = self->old.op.handle;
    size_t bytes = given_bytes(self), at = 0;
    for (pat_field field; next_inherited(self, old, &at, &field); self->inherits = true)
        bytes += field.name.len + field.value.len;
    return bytes <= store->max_bytes ||
           pat__op_fail(&self->old.op, PAT_ERANGE,
                        "the old and new fields have %zu bytes together, and max_bytes is %zu",
                        bytes, store->max_bytes);
}

static void read_old(pat__op *op, const pat__replies *replies) {
    login_op *const self = (login_op *)op;
    pat__session_record old;
    if (pat__session_follow(&self->old, replies->at[0]))
        return;
    self->has_old = pat__session_read(op, replies->at[0], &old);
    if (self->has_old && pat__equal(old.user, self->user))
        self->replaced = pat__op_copy(op, &old.handle, 1);
    if (!self->has_old || check_inherited(self, &old))
        create(self);
}

static bool keep_lifetime(login_op *self, const pat_session_lifetime *lifetime) {
    pat__op *const op = &self->old.op;
    const pat_sessions *const store = op->handle;
    pat_error error;
    if (!PAT__OPTIONS_GIVEN(lifetime, &error) ||
        !pat__option_duration("idle_ms", lifetime->idle_ms, &error) ||
        !pat__option_duration("absolute_ms", lifetime->absolute_ms, &error))
        return pat__op_fail_as(op, &error);
    self->lifetime.idle_ms = pat__setting(lifetime->idle_ms, 0, PAT_MAX_DURATION_MS);
    self->lifetime.absolute_ms = pat__setting(lifetime->absolute_ms, 0, PAT_MAX_DURATION_MS);
    return (lifetime->idle_ms != PAT_OFF && lifetime->absolute_ms != PAT_OFF) ||
           pat__or_default(self->lifetime.idle_ms, store->idle_ms) < PAT_MAX_DURATION_MS ||
           pat__or_default(self->lifetime.absolute_ms, store->absolute_ms) < PAT_MAX_DURATION_MS ||
           pat__op_fail(op, PAT_EINVAL,
                        "idle_ms and absolute_ms are both off, so the session would never end");
}

static pat_op begin(const pat__op_kind *kind, const pat_sessions *store, pat_str id, pat_str user,
                    const pat_field *fields, size_t count, const pat_session_lifetime *lifetime,
                    pat_session *out) {
    login_op *const self = pat__op_new(kind, store, out);
    pat__op *const op = (pat__op *)self;
    if (!pat__op_ok(op) || !pat__check_subject(op, "user", user) ||
        (lifetime && !keep_lifetime(self, lifetime)))
        return pat__op_ready(op);
    self->user = pat__op_copy(op, &user, 1);
    self->fields = pat__session_keep_fields(op, fields, &count);
    self->count = count;
    self->replaced = PAT__LIT("");
    self->old.send = pat__session_send_read;
    if (!self->fields || !pat__session_id_make(op, &self->id, user))
        return pat__op_ready(op);
    if (pat__session_id_parse(&self->old.id, id))
        pat__session_send_read(&self->old);
    else
        create(self);
    return pat__op_ready(op);
}

#define STARTING(its_name)                                                             \
    {                                                                                  \
        .name = (its_name), .handle = "store", .size = sizeof(login_op),               \
        .out_size = sizeof(pat_session), .step = read_old, .clear = pat__session_clear \
    }

pat_op pat_session_create(const pat_sessions *store, pat_str user, const pat_field *fields,
                          size_t count, pat_session *out) {
    static const pat__op_kind kind = STARTING("session_create");
    return begin(&kind, store, PAT__LIT(""), user, fields, count, NULL, out);
}

pat_op pat_session_login_for(const pat_sessions *store, pat_str id, pat_str user,
                             const pat_field *fields, size_t count,
                             const pat_session_lifetime *lifetime, pat_session *out) {
    static const pat__op_kind kind = STARTING("session_login");
    return begin(&kind, store, id, user, fields, count, lifetime, out);
}

pat_op pat_session_login(const pat_sessions *store, pat_str id, pat_str user,
                         const pat_field *fields, size_t count, pat_session *out) {
    return pat_session_login_for(store, id, user, fields, count, NULL, out);
}
