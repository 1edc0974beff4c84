/* An old hash and its new session lie in different slots, so an import has steps:
 *
 * 1. Read the old hash, and the cookie's forwarding key. If that exists, it gives the id.
 * 2. In the user's slot, create the session and the import's record in one script. The record holds
 *    a salt, from which and the cookie the id is derived. If there is a record already, use its
 * salt.
 *
 * So every request with the cookie reaches one session, however many run at once or stop half way,
 * and none creates it again after a logout. An operation that gives the browser a new id then
 * retires the cookie:
 *
 * 3. Write the forwarding key, with the id's tag and the salt, for grace_ms.
 * 4. Delete the old hash.
 * 5. Close the record, which erases its salt. */
#include "patterns/session/import.h"

#include "core/number.h"
#include "patterns/session/close_import.lua.h"
#include "patterns/session/create.h"
#include "patterns/session/note_pending.lua.h"
#include "patterns/session/read_old.lua.h"

#define DAY_MS INT64_C(86400000)
#define LONGEST_COOKIE_MS (400 * DAY_MS) /* No browser keeps a cookie for longer. */

typedef struct pat__session_import {
    pat_str cookie;
    pat__session_purpose purpose;
    pat__session_fn *absent, *after_delete, *after_close;
    bool has_hash; /* The old hash exists, as far as this operation knows. */
    bool ended_unimported;
    pat__session_id record; /* Made from the cookie and its user. It names the import's record. */
    pat__session_creation creation;
} import_state;

static import_state *import_of(pat__op *op) {
    return ((pat__session_op *)op)->import;
}

/* The server's message for a forbidden key names the key, which holds the cookie. So the step gets
 * the command's error, and must pass it to check_old_reply(). */
static void add_old_key(pat__op *op) {
    const pat_sessions *const store = op->handle;
    const pat__template_values values = {.subject = import_of(op)->cookie};
    pat__expanded_key key;
    if (pat__key_template_expand(op, &store->import_template, &values, &key))
        pat__key_parts(op, key.parts, key.count);
    pat__tolerate_error(op);
}

static bool check_old_reply(pat__op *op, const redisReply *reply) {
    pat_error error;
    if (!pat__reply_is_error(reply))
        return true;
    if (pat__status_of_error(reply) == PAT_EAUTH)
        return pat__op_fail(op, PAT_EAUTH,
                            "the Redis user may not read or delete the keys of import_template; "
                            "allow that in its ACL");
    pat__describe_server_error(reply, &error);
    return pat__op_fail_as(op, &error);
}

/* It depends on the cookie alone, because the user is unknown once the old hash is gone. */
static void add_forwarding_key(pat__op *op) {
    const pat__session_id id = pat__session_id_from(import_of(op)->cookie, PAT__LIT(""));
    pat__session_tagged_key(op, "session-import-grace", id.text, pat__session_digest(&id));
}

static void send_read_forwarding(pat__op *op) {
    pat__send(op, PAT_READS, "GET");
    add_forwarding_key(op);
}

static void give_up(pat__session_op *self) {
    if (self->import->absent)
        self->import->absent(self);
}

static void proceed(pat__session_op *self) {
    self->followed++;
    self->send(self);
}

/* Retiring the cookie */

static void read_hash_deleted(pat__op *op, const pat__replies *replies) {
    import_of(op)->has_hash = false;
    if (check_old_reply(op, replies->at[0]))
        import_of(op)->after_delete((pat__session_op *)op);
}

static void delete_hash(pat__session_op *self, pat__session_fn *next) {
    pat__send(&self->op, PAT_REPEATABLE, "DEL");
    add_old_key(&self->op);
    self->import->after_delete = next;
    self->op.step = read_hash_deleted;
}

static void send_close(pat__op *op, const char *condition, pat__step_fn *step) {
    pat__call(op, &close_import_lua);
    pat__session_import_record_key(op, &import_of(op)->record);
    pat__arg_int(op, import_of(op)->creation.import_record_ms);
    pat__arg_text(op, condition);
    op->step = step;
}

static void read_retired(pat__op *op, const pat__replies *replies) {
    (void)replies;
    if (import_of(op)->after_close)
        import_of(op)->after_close((pat__session_op *)op);
}

static void close_record(pat__session_op *self) {
    send_close(&self->op, "", read_retired);
    pat__set_repeatable(&self->op);
}

static void read_forwarded(pat__op *op, const pat__replies *replies) {
    (void)replies;
    delete_hash((pat__session_op *)op, close_record);
}

void pat__session_retire_cookie(pat__session_op *self, pat__session_fn *next) {
    pat__op *const op = &self->op;
    const pat_sessions *const store = op->handle;
    import_state *const import = self->import;
    if (!import || !import->has_hash) {
        if (next)
            next(self);
        return;
    }
    import->after_close = next;
    if (store->grace_ms == 0 || import->creation.salt.len == 0) {
        delete_hash(self, close_record);
        return;
    }
    pat__send(op, PAT_REPEATABLE, "SET");
    add_forwarding_key(op);
    PAT__ARG(op, {import->record.text, PAT__TAG_LENGTH}, import->creation.salt);
    pat__arg_text(op, "NX");
    pat__arg_text(op, "PX");
    pat__arg_int(op, store->grace_ms);
    op->step = read_forwarded;
}

bool pat__session_ended_unimported(const pat__session_op *self) {
    return self->import && self->import->ended_unimported;
}

/* Finding the session */

static bool derive_id(pat__session_op *self, const pat__session_id *origin, pat_str salt) {
    if (salt.len != PAT__TOKEN_LENGTH)
        return pat__op_fail(&self->op, PAT_EDATA,
                            "a key of the import holds something that this store did not write; "
                            "use another name");
    self->id = pat__session_successor(origin, salt);
    return true;
}

static void follow_forwarding(pat__session_op *self, const redisReply *reply) {
    import_state *const import = self->import;
    pat_str stored;
    if (!pat__reply_text(reply, &stored)) {
        pat__op_unexpected(&self->op);
        return;
    }
    const bool has_tag = stored.len > PAT__TAG_LENGTH && pat__session_is_tag(stored.ptr);
    pat__session_id origin = import->record;
    if (has_tag)
        memcpy(origin.text, stored.ptr, PAT__TAG_LENGTH);
    if (derive_id(self, &origin, has_tag ? pat__skip(stored, PAT__TAG_LENGTH) : PAT__LIT("")))
        pat__session_retire_cookie(self, proceed); /* If the first request stopped before that. */
}

static void read_forwarding_again(pat__op *op, const pat__replies *replies) {
    if (pat__reply_is_nil(replies->at[0]))
        give_up((pat__session_op *)op);
    else
        follow_forwarding((pat__session_op *)op, replies->at[0]);
}

/* Another request may have retired the cookie since its forwarding key was first read. */
static void look_again(pat__session_op *self) {
    send_read_forwarding(&self->op);
    self->op.step = read_forwarding_again;
}

static void on_created(pat__session_op *self) {
    import_state *const import = self->import;
    if (import->creation.refused) {
        import->creation.salt = PAT__LIT(""); /* It was not recorded. */
        if (import->purpose == PAT__TO_TOUCH)
            ((pat_session *)self->op.out)->refused = true;
        give_up(self);
    } else if (import->creation.salt.len == 0) {
        delete_hash(self, look_again);
    } else if (!derive_id(self, &import->record, import->creation.salt)) {
        return;
    } else if (import->purpose == PAT__TO_TOUCH) {
        pat__session_retire_cookie(self, proceed);
    } else {
        proceed(self);
    }
}

static void create(pat__session_op *self, const redisReply *hash) {
    pat__op *const op = &self->op;
    const pat_sessions *const store = op->handle;
    pat__session_creation *const creation = &self->import->creation;
    size_t count = hash->elements / 2;
    pat_field *const fields = pat__op_alloc(op, count * sizeof *fields);
    if (!fields)
        return;
    for (size_t i = 0; i < count; i++)
        fields[i] = (pat_field){pat__string_at(hash, 2 * i), pat__string_at(hash, 2 * i + 1)};
    const size_t bytes = pat__session_field_bytes(fields, count);
    if (bytes > store->max_bytes) {
        pat__op_fail(op, PAT_ERANGE,
                     "the session to import has %zu bytes, and max_bytes is %zu; raise it", bytes,
                     store->max_bytes);
        return;
    }
    char text[PAT__TOKEN_LENGTH];
    const pat_str salt = pat__session_token(op, text);
    creation->fields = pat__session_keep_fields(op, fields, &count);
    creation->count = count;
    creation->salt = pat__op_copy(op, &salt, 1);
    creation->id = pat__session_successor(&self->import->record, salt);
    creation->import_record = &self->import->record;
    creation->replaced = PAT__LIT("");
    creation->next_step = "";
    creation->done = on_created;
    pat__session_token(op, creation->csrf);
    if (pat__op_ok(op))
        pat__session_start(self, creation);
}

/* Logging out with the old cookie. If there was no import, none can follow now. If there was, the
 * old hash stays until the session has ended, so that a logout which fails can be repeated. */
static void read_closed(pat__op *op, const pat__replies *replies) {
    pat__session_op *const self = (pat__session_op *)op;
    pat_str salt;
    if (pat__reply_is_nil(replies->at[0])) {
        self->import->ended_unimported = true;
        delete_hash(self, give_up);
    } else if (!pat__reply_text(replies->at[0], &salt)) {
        pat__op_unexpected(op);
    } else if (salt.len == 0) {
        delete_hash(self, look_again);
    } else if (derive_id(self, &self->import->record, salt)) {
        proceed(self);
    }
}

/* Takes from the old hash what names the import's record, and how long that must last. */
static bool note_hash(pat__op *op, const redisReply *hash, int64_t ttl_ms) {
    const pat_sessions *const store = op->handle;
    import_state *const import = import_of(op);
    pat_str user = PAT__LIT("");
    for (size_t i = 0; store->import_user_field.ptr && i < hash->elements; i += 2)
        if (pat__equal(pat__string_at(hash, i), store->import_user_field))
            user = pat__string_at(hash, i + 1);
    if (user.len > PAT_MAX_SUBJECT)
        return pat__op_fail(op, PAT_EDATA,
                            "the old session's import_user_field has more than %d bytes; name "
                            "another field",
                            PAT_MAX_SUBJECT);
    import->has_hash = hash->elements > 0;
    import->creation.user = pat__op_copy(op, &user, 1);
    import->creation.import_record_ms =
        DAY_MS + (ttl_ms < 0 ? LONGEST_COOKIE_MS : pat__min(ttl_ms, LONGEST_COOKIE_MS));
    import->record = pat__session_id_from(import->cookie, user);
    return pat__op_ok(op);
}

static void read_old(pat__op *op, const pat__replies *replies) {
    pat__session_op *const self = (pat__session_op *)op;
    const redisReply *hash;
    int64_t ttl_ms;
    size_t bytes = 0;
    if (!check_old_reply(op, replies->at[0]))
        return;
    if (!pat__reply_unpack(replies->at[0], "ia", &ttl_ms, &hash) ||
        !pat__reply_strings(hash, &bytes) || hash->elements % 2 != 0)
        pat__op_unexpected(op);
    else if (!note_hash(op, hash, ttl_ms))
        return;
    else if (!pat__reply_is_nil(replies->at[1]))
        follow_forwarding(self, replies->at[1]);
    else if (!self->import->has_hash)
        look_again(self);
    else if (self->import->purpose == PAT__TO_END)
        send_close(op, "NX", read_closed);
    else
        create(self, hash);
}

void pat__session_import_cookie(pat__session_op *self, pat_str cookie, pat__session_purpose purpose,
                                pat__session_fn *absent) {
    pat__op *const op = &self->op;
    self->import = pat__op_alloc(op, sizeof *self->import);
    if (!self->import)
        return;
    *self->import = (import_state){
        .cookie = pat__op_copy(op, &cookie, 1), .purpose = purpose, .absent = absent};
    const bool only_user = purpose == PAT__TO_END; /* So a hash of any size can be logged out. */
    pat__call(op, &read_old_lua[only_user]);
    add_old_key(op);
    if (only_user)
        PAT__ARG(op, ((const pat_sessions *)op->handle)->import_user_field);
    else
        pat__arg_int(op, PAT__FIELDS_PER_CALL);
    send_read_forwarding(op);
    op->step = read_old;
}

/* A user's sessions that are not imported yet */

/* With strict_logout the note has no expiry, so that a volatile policy cannot evict it. */
static void call_note_pending(pat__op *op, pat_str user) {
    char tag[PAT__TAG_LENGTH + 1];
    pat__session_user_tag(tag, user);
    pat__call(op, &note_pending_lua);
    pat__session_pending_key(op, tag, user);
    pat__arg_int(op, ((const pat_sessions *)op->handle)->strict_logout ? 0 : LONGEST_COOKIE_MS);
}

void pat__session_bar_imports(pat__op *op, pat_str user) {
    call_note_pending(op, user);
    pat__arg_text(op, "x");
    pat__arg_text(op, "x");
}

void pat__session_amend_imports(pat__op *op, pat_str user, const pat_field *fields, size_t count) {
    for (size_t done = 0; done < count; done += PAT__FIELDS_PER_CALL) {
        call_note_pending(op, user);
        pat__session_field_words(op, fields + done,
                                 pat__min_size(count - done, PAT__FIELDS_PER_CALL));
    }
}
