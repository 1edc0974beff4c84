/* Starting a session, in place of an old one if there is one.
 *
 * The two may be in different slots, so a login has steps: read the old session, create the new
 * one, delete the old one, and copy the fields that it had at that moment. The old one is deleted
 * only once the new one exists, so a login that is refused loses nothing.
 *
 * A form may be sent twice. So an old session with fields to pass on is not deleted, but handed
 * over: moved for grace_ms to a key that only a login of the same user reads. */
#include "patterns/session/create.h"
#include "patterns/session/import.h"
#include "patterns/session/open.h"

#include "patterns/session/hand_over.lua.h"
#include "patterns/session/inherit.lua.h"

typedef struct {
    pat__session_op old;
    bool has_old;
    bool inherits; /* The old session had fields to copy when it was first read. */
    pat__session_creation fresh;
} login_op;

static bool is_given(const login_op *self, pat_str name) {
    for (size_t i = 0; i < self->fresh.count; i++)
        if (pat__equal(self->fresh.fields[i].name, name))
            return true;
    return false;
}

static bool next_inherited(const login_op *self, const pat__session_record *old, size_t *at,
                           pat_field *field) {
    if (old->user.len > 0 && !pat__equal(old->user, self->fresh.user))
        return false;
    while (pat__session_next_field(old, at, field))
        if (!is_given(self, field->name))
            return true;
    return false;
}

static bool may_hand_over(const login_op *self) {
    return self->fresh.user.len > 0 && ((const pat_sessions *)self->old.op.handle)->grace_ms > 0;
}

/* What a session that was handed over has in place of its CSRF token. */
static pat_str handover_mark(const pat__session_id *id) {
    return (pat_str){id->digest, PAT__TOKEN_LENGTH};
}

static void read_inherited(pat__op *op, const pat__replies *replies) {
    pat__session_record record;
    if (pat__session_read(op, replies->at[replies->count - 1], &record))
        pat__session_fill(op, op->out, &((login_op *)op)->fresh.id, &record);
    else
        pat_session_clear(op->out); /* It was logged out or evicted meanwhile. */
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
        if (i % PAT__FIELDS_PER_CALL == 0) {
            pat__call(op, &inherit_lua);
            pat__session_id_key(op, &self->fresh.id);
            op->step = read_inherited;
        }
        pat__session_field_words(op, &field, 1);
    }
}

static void send_delete_old(pat__session_op *old) {
    const login_op *const self = (login_op *)old;
    pat__op *const op = &old->op;
    old->send = send_delete_old;
    op->step = read_deleted;
    if (self->inherits && may_hand_over(self)) {
        pat__call(op, &hand_over_lua);
        pat__session_id_key(op, &old->id);
        pat__session_handover_key(op, old->id.text, self->fresh.user);
        PAT__ARG(op, handover_mark(&old->id));
        pat__arg_int(op, ((const pat_sessions *)op->handle)->grace_ms);
    } else if (self->has_old) {
        pat__session_send_destroy(old);
    }
}

static void on_created(pat__session_op *old) {
    if (((login_op *)old)->fresh.refused)
        ((pat_session *)old->op.out)->refused = true;
    else
        pat__session_retire_cookie(old, send_delete_old);
}

static void create(pat__session_op *old) {
    login_op *const self = (login_op *)old;
    pat__session_token(&old->op, self->fresh.csrf);
    if (self->inherits && may_hand_over(self))
        memcpy(self->fresh.csrf + PAT__HANDOVER_TAG_AT, old->id.text, PAT__TAG_LENGTH);
    self->fresh.next_step = self->inherits ? "inherit" : self->has_old ? "delete" : "";
    self->fresh.out = old->op.out;
    self->fresh.done = on_created;
    pat__session_start(old, &self->fresh);
}

/* Notes whether there are fields to inherit, and fails the operation if they will not fit. */
static bool check_inherited(login_op *self, const pat__session_record *old) {
    const pat_sessions *const store = self->old.op.handle;
    size_t bytes = pat__session_field_bytes(self->fresh.fields, self->fresh.count), at = 0;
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
    self->has_old = pat__session_read(op, replies->at[0], &old) ||
                    (may_hand_over(self) && pat__session_read(op, replies->at[1], &old) &&
                     pat__equal(old.csrf, handover_mark(&self->old.id)));
    if (self->has_old && pat__equal(old.user, self->fresh.user))
        self->fresh.replaced = pat__op_copy(op, &old.handle, 1);
    if (!self->has_old || check_inherited(self, &old))
        create(&self->old);
}

/* In this order, so that a session which is handed over meanwhile is seen in one of the two. */
static void send_read_old(pat__session_op *old) {
    const login_op *const self = (login_op *)old;
    pat__session_send_read(old);
    if (may_hand_over(self)) {
        pat__send(&old->op, PAT_READS, "HVALS");
        pat__session_handover_key(&old->op, old->id.text, self->fresh.user);
    }
    old->op.step = read_old;
}

static bool keep_lifetime(login_op *self, const pat_session_lifetime *lifetime) {
    pat__op *const op = &self->old.op;
    const pat_sessions *const store = op->handle;
    pat_error error;
    if (!PAT__OPTIONS_GIVEN(lifetime, &error) ||
        !pat__option_duration("idle_ms", lifetime->idle_ms, &error) ||
        !pat__option_duration("absolute_ms", lifetime->absolute_ms, &error))
        return pat__op_fail_as(op, &error);
    self->fresh.lifetime.idle_ms = pat__setting(lifetime->idle_ms, 0, PAT_MAX_DURATION_MS);
    self->fresh.lifetime.absolute_ms = pat__setting(lifetime->absolute_ms, 0, PAT_MAX_DURATION_MS);
    return (lifetime->idle_ms != PAT_OFF && lifetime->absolute_ms != PAT_OFF) ||
           pat__or_default(self->fresh.lifetime.idle_ms, store->idle_ms) < PAT_MAX_DURATION_MS ||
           pat__or_default(self->fresh.lifetime.absolute_ms, store->absolute_ms) <
               PAT_MAX_DURATION_MS ||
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
    self->fresh.user = pat__op_copy(op, &user, 1);
    self->fresh.fields = pat__session_keep_fields(op, fields, &count);
    self->fresh.count = count;
    self->fresh.replaced = PAT__LIT("");
    if (self->fresh.fields && pat__session_id_make(op, &self->fresh.id, user))
        pat__session_open(&self->old, id, PAT__TO_USE, send_read_old, create);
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
