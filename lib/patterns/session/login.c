/* Starting a session, in place of an old one if there is one.
 *
 * The two lie in different slots, so it goes in steps: look at the old, create the new, evict what
 * is over max_per_user, delete the old, and carry over what it held at that moment. The old one
 * goes only once the new one exists, so a login that is refused loses nothing. */
#include "patterns/session/store.h"

#include "patterns/session/create.lua.h"
#include "patterns/session/inherit.lua.h"

typedef struct {
    pat__session_op old;
    bool has_old, pruned;
    pat_str replaced;         /* The old session's handle, if it is the same user's. */
    const char *last_surplus; /* The handle of the newest session that must give way. */
    pat__session_id id;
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

static void fill_result(login_op *self, const redisReply *hash) {
    pat__op *const op = &self->old.op;
    pat__session_record record;
    if (pat__session_read(op, hash, &record))
        pat__session_fill(op, op->out, &self->id, &record);
    else
        pat_session_clear(op->out); /* The user was logged out everywhere meanwhile. */
}

static void read_inherited(pat__op *op, const pat__replies *replies) {
    fill_result((login_op *)op, replies->at[0]);
}

static void read_taken(pat__op *op, const pat__replies *replies) {
    login_op *const self = (login_op *)op;
    pat__session_record old;
    pat_field field;
    size_t at = 0;
    if (pat__session_follow(&self->old, replies->at[0]) ||
        !pat__session_read(op, replies->at[0], &old))
        return;
    pat__call(op, &inherit_lua);
    pat__session_id_key(op, &self->id);
    while (next_inherited(self, &old, &at, &field))
        pat__session_field_words(op, &field, 1);
    pat__session_unlist(&self->old, &old);
    op->step = read_inherited;
}

static void take_old(login_op *self) {
    self->old.ask = pat__session_ask_destroy;
    self->old.op.step = read_taken;
    if (self->has_old)
        pat__session_ask_destroy(&self->old);
}

static pat__step_fn read_evicted;
static void create(login_op *self);

/* Evicts the listed sessions that are no newer than the last that must give way. */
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
        take_old(self);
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
    if (missed) { /* It may live on under a new id. */
        pat__session_ask_index(op, self->user, -1);
        op->step = read_index;
    } else {
        take_old(self);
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

/* Sessions that are gone must neither keep a newcomer out nor cost a living one its place. */
static void meet_limit(login_op *self, const redisReply *listed) {
    pat__op *const op = &self->old.op;
    const pat_str *const entries = self->pruned ? NULL : pat__session_entries(op, listed);
    pat__op_unchanged(op);
    ((pat_session *)op->out)->refused = self->pruned;
    if (entries)
        pat__session_prune(op, self->user, entries, listed->elements);
    op->step = read_pruned;
}

static void read_created(pat__op *op, const pat__replies *replies) {
    login_op *const self = (login_op *)op;
    const redisReply *const reply = replies->at[0];
    if (!pat__reply_has(reply, 2)) {
        pat__op_unexpected(op);
    } else if (pat__reply_is_nil(reply->element[0])) {
        meet_limit(self, reply->element[1]);
    } else {
        fill_result(self, reply->element[0]);
        evict_surplus(self, reply->element[1]);
    }
}

static void create(login_op *self) {
    pat__op *const op = &self->old.op;
    const pat_sessions *const store = op->handle;
    char csrf[PAT__TOKEN_LENGTH];
    pat__call(op, &create_lua);
    pat__session_lifetime_words(op, &self->id, self->user, self->lifetime.idle_ms,
                                self->lifetime.absolute_ms);
    pat__arg_int(op, self->lifetime.idle_ms);
    pat__arg_int(op, self->lifetime.absolute_ms);
    pat__arg_int(op, store->max_per_user);
    pat__arg_int(op, self->pruned && !store->keep_oldest);
    PAT__ARG(op, self->replaced);
    PAT__ARG(op, PAT__LIT("u"), pat__session_token(op, csrf), self->user);
    pat__session_field_words(op, self->fields, self->count);
    op->step = read_created;
}

static bool check_room(login_op *self, const pat__session_record *old) {
    const pat_sessions *const store = self->old.op.handle;
    size_t bytes = 0, at = 0;
    pat_field field;
    for (size_t i = 0; i < self->count; i++)
        bytes += self->fields[i].name.len + self->fields[i].value.len;
    while (next_inherited(self, old, &at, &field))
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
    if (!self->has_old || check_room(self, &old))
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
    self->fields = pat__session_keep_fields(op, fields, count);
    self->count = count;
    self->replaced = PAT__LIT("");
    self->old.ask = pat__session_ask_hash;
    if (!self->fields || !pat__session_id_make(op, &self->id, user))
        return pat__op_ready(op);
    if (pat__session_id_parse(&self->old.id, id))
        pat__session_ask_hash(&self->old);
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
