/* Ids: making them, recognising them, and following one that was replaced. */
#include "patterns/session/store.h"

#include "patterns/session/destroy.lua.h"

enum { MAX_FOLLOWED = 64, SHORTEST_OLD_COOKIE = 16, LONGEST_OLD_COOKIE = 128 };

static void set_digest(pat__session_id *id) {
    unsigned char digest[PAT__DIGEST_SIZE];
    pat__digest(digest, PAT__PARTS({id->text, sizeof id->text}));
    pat__base64(id->digest, digest, PAT__KEY_DIGEST_SIZE);
}

bool pat__session_is_tag(const char *text) {
    for (size_t i = 0; i < PAT__TAG_LENGTH; i++)
        if (pat__hex_digit(text[i]) < 0 || (text[i] >= 'A' && text[i] <= 'F'))
            return false;
    return true;
}

bool pat__is_session_id(pat_str text) {
    return text.ptr && text.len == PAT__ID_LENGTH && pat__is_base64(text) &&
           pat__session_is_tag(text.ptr);
}

/* The cookie becomes part of a key. It has no separator or brace, so it cannot lead to another
 * family of keys, and it is too long to be a word such as "stats". Text of about an id's length is
 * more likely a damaged id, which must not be sent to the server. */
bool pat__is_old_cookie(pat_str text) {
    return text.ptr && text.len >= SHORTEST_OLD_COOKIE && text.len <= LONGEST_OLD_COOKIE &&
           (text.len < PAT__ID_LENGTH - 1 || text.len > PAT__ID_LENGTH + 1) && pat__is_base64(text);
}

bool pat__session_id_parse(pat__session_id *id, pat_str text) {
    if (!pat__is_session_id(text))
        return false;
    memcpy(id->text, text.ptr, text.len);
    set_digest(id);
    return true;
}

void pat__session_user_tag(char tag[PAT__TAG_LENGTH + 1], pat_str user) {
    unsigned char digest[PAT__DIGEST_SIZE];
    pat__digest(digest, &user, 1);
    pat__hex(tag, digest, 2);
}

bool pat__session_id_make(pat__op *op, pat__session_id *id, pat_str user) {
    unsigned char secret[PAT__DIGEST_SIZE + 2];
    if (!pat__random(op, secret, sizeof secret))
        return false;
    if (user.len > 0)
        pat__session_user_tag(id->text, user);
    else
        pat__hex(id->text, secret + PAT__DIGEST_SIZE, 2);
    pat__base64(id->text + PAT__TAG_LENGTH, secret, PAT__DIGEST_SIZE);
    set_digest(id);
    return true;
}

pat__session_id pat__session_id_from(pat_str text, pat_str user) {
    unsigned char secret[PAT__DIGEST_SIZE];
    pat__session_id id;
    pat__session_user_tag(id.text, user.len > 0 ? user : text);
    pat__digest(secret, &text, 1);
    pat__base64(id.text + PAT__TAG_LENGTH, secret, sizeof secret);
    set_digest(&id);
    return id;
}

pat__session_id pat__session_successor(const pat__session_id *id, pat_str salt) {
    unsigned char secret[PAT__DIGEST_SIZE];
    pat__session_id successor = *id;
    pat__digest(secret, PAT__PARTS(salt, {id->text, sizeof id->text}));
    pat__base64(successor.text + PAT__TAG_LENGTH, secret, sizeof secret);
    set_digest(&successor);
    return successor;
}

pat_str pat__session_token(pat__op *op, char text[PAT__TOKEN_LENGTH]) {
    unsigned char bytes[PAT__TOKEN_SIZE] = {0};
    pat__random(op, bytes, sizeof bytes);
    return pat__base64(text, bytes, sizeof bytes);
}

bool pat__session_follow(pat__session_op *self, const redisReply *reply) {
    pat_str salt;
    if (!pat__session_is_replaced(reply, &salt))
        return false;
    pat__op_unchanged(&self->op);
    self->id = pat__session_successor(&self->id, salt);
    if (++self->followed <= MAX_FOLLOWED)
        self->send(self);
    else /* Answering "not found" would make a logout seem to have worked. */
        pat__op_fail(&self->op, PAT_ERANGE,
                     "the id was replaced over %d times within grace_ms; rotate less often",
                     MAX_FOLLOWED);
    return true;
}

void pat__session_send_read(pat__session_op *self) {
    pat__send(&self->op, PAT_READS, "HVALS");
    pat__session_id_key(&self->op, &self->id);
    pat__merge_equal(&self->op);
}

void pat__session_send_destroy(pat__session_op *self) {
    pat__call(&self->op, &destroy_lua);
    pat__session_id_key(&self->op, &self->id);
}
