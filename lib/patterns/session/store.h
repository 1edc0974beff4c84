/* What the session operations share: ids, keys and the stored record. */
#ifndef PAT__SESSION_STORE_H
#define PAT__SESSION_STORE_H

#include "core/op.h"
#include "core/token.h"
#include "patterns/session.h"

struct pat_sessions {
    pat__handle handle;
    int64_t idle_ms, absolute_ms;
    int64_t refresh_percent, jitter_percent;
    int64_t max_per_user, rotate_ms, grace_ms; /* 0: off. */
    bool keep_oldest;
    size_t max_bytes;
};

enum {
    PAT__TAG_LENGTH = 3, /* Hex digits that choose the cluster slot, shared by a user's sessions. */
    PAT__SECRET_LENGTH = PAT__BASE64_LENGTH(PAT__DIGEST_SIZE),
    PAT__ID_LENGTH = PAT__TAG_LENGTH + PAT__SECRET_LENGTH,
    /* A key holds 192 bits of the id's SHA-256: the server hashes and compares it ten times a
       touch. */
    PAT__KEY_DIGEST_SIZE = 24,
    PAT__KEY_DIGEST_LENGTH = PAT__BASE64_LENGTH(PAT__KEY_DIGEST_SIZE),
    PAT__TOKEN_SIZE = 16, /* Of a CSRF token or a salt. */
    PAT__TOKEN_LENGTH = PAT__BASE64_LENGTH(PAT__TOKEN_SIZE),
    PAT__HANDLE_LENGTH = 16, /* The creation time, which also begins an entry of an index. */
    PAT__SESSIONS_PER_CALL = 500
};

/* An id, and the digest under which it is stored so that a dump holds no usable cookie. */
typedef struct {
    char text[PAT__ID_LENGTH];
    char digest[PAT__KEY_DIGEST_LENGTH];
} pat__session_id;

static inline pat_str pat__session_digest(const pat__session_id *id) {
    return (pat_str){id->digest, sizeof id->digest};
}

/* Whether a store could have issued this text. */
bool pat__is_session_id(pat_str text);
bool pat__session_id_parse(pat__session_id *id, pat_str text);
bool pat__session_id_make(pat__op *op, pat__session_id *id, pat_str user);

/* The id that replaces this one. It takes both the old id and the stored salt to find it. */
pat__session_id pat__session_successor(const pat__session_id *id, pat_str salt);

/* The tag of user's sessions, in room for one more digit. */
void pat__session_user_tag(char tag[PAT__TAG_LENGTH + 1], pat_str user);

/* Makes a random token in text. */
pat_str pat__session_token(pat__op *op, char text[PAT__TOKEN_LENGTH]);

/* These add a key. tag is the start of an id. */
void pat__session_key(pat__op *op, const char *tag, pat_str digest);
void pat__session_id_key(pat__op *op, const pat__session_id *id);
void pat__session_index_key(pat__op *op, const char *tag, pat_str user);

/* Adds the keys and the arguments that lifetime.lua takes. The timeouts are the session's own. */
void pat__session_lifetime_words(pat__op *op, const pat__session_id *id, pat_str user,
                                 int64_t idle_ms, int64_t absolute_ms);

/* Adds user's index and the sessions that entries name as keys, and entries as arguments. */
void pat__session_entry_words(pat__op *op, pat_str user, const pat_str *entries, size_t count);

/* Begins the calls that delete those sessions. */
void pat__session_evict(pat__op *op, pat_str user, const pat_str *entries, size_t count);

/* Begins the calls that unlist those of them that are gone. */
void pat__session_prune(pat__op *op, pat_str user, const pat_str *entries, size_t count);

/* Sums the replies of evict.lua, prune.lua or set_user.lua. */
bool pat__session_counts(pat__op *op, const pat__replies *replies, int64_t *done, bool *missed);

/* Asks for the entries of user's index up to this rank; -1: all. */
void pat__session_ask_index(pat__op *op, pat_str user, int64_t last_rank);

static inline pat_str pat__session_handle_in(pat_str entry) {
    return (pat_str){entry.ptr, PAT__HANDLE_LENGTH};
}

/* Reads an array of an index's entries into memory of the operation. */
pat_str *pat__session_entries(pat__op *op, const redisReply *reply);

/* Checks fields that are to be written, and returns a copy that lasts as long as the operation. */
const pat_field *pat__session_keep_fields(pat__op *op, const pat_field *fields, size_t count);
void pat__session_field_words(pat__op *op, const pat_field *fields, size_t count);

/* The start of an operation on one id. It asks again whenever the id turns out to be replaced. */
typedef struct pat__session_op {
    pat__op op;
    pat__session_id id;
    unsigned followed;
    void (*ask)(struct pat__session_op *self);
} pat__session_op;

/* If reply says that the id was replaced, asks again with its successor and returns true. */
bool pat__session_follow(pat__session_op *self, const redisReply *reply);

/* An ask that reads the session's hash. */
void pat__session_ask_hash(pat__session_op *self);

/* A session's hash, as views into the reply that holds its values. record.lua describes it. */
typedef struct {
    const redisReply *hash;
    pat_str handle, csrf, user;
    int64_t created_us, renewed_ms, issued_ms, granted_ms, idle_ms, absolute_ms, size;
    size_t field_count, text_bytes;
} pat__session_record;

/* Splits what an application's field holds. Returns false for any other text. */
bool pat__session_unpack(pat_str stored, pat_field *field);

/* Fails the operation for a hash that the store did not write. */
bool pat__session_foreign(pat__op *op);

/* Whether hash is what a replaced id leaves. */
bool pat__session_is_replaced(const redisReply *hash, pat_str *salt);

/* Returns false if there is no session, having failed the operation if there is something else. */
bool pat__session_read(pat__op *op, const redisReply *hash, pat__session_record *record);

/* Gives the record's next field, from *at = 0 on. */
bool pat__session_next_field(const pat__session_record *record, size_t *at, pat_field *field);

/* Replaces session's contents. Without an id, it gets no CSRF token either. */
bool pat__session_fill(pat__op *op, pat_session *session, const pat__session_id *id,
                       const pat__session_record *record);

void pat__session_clear(void *session);

/* An ask that deletes the session, and the command that then takes it out of its index. */
void pat__session_ask_destroy(pat__session_op *self);
void pat__session_unlist(pat__session_op *self, const pat__session_record *record);

#endif
