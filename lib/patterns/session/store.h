/* What the session operations share: ids, keys and the stored record. */
#ifndef PAT__SESSION_STORE_H
#define PAT__SESSION_STORE_H

#include "core/key_template.h"
#include "core/op.h"
#include "core/token.h"
#include "patterns/session.h"

struct pat_sessions {
    pat__handle handle;
    int64_t idle_ms, absolute_ms;
    int64_t refresh_percent, jitter_percent;
    int64_t max_per_user, rotate_ms, grace_ms; /* 0: off. */
    bool keep_oldest, strict_logout;
    size_t max_bytes;
    pat__key_template import_template;
    pat_str import_user_field; /* Its ptr is NULL if there is none. */
};

enum {
    PAT__TAG_LENGTH = 3, /* Hex digits that choose the cluster slot, shared by a user's sessions. */
    PAT__SECRET_LENGTH = PAT__BASE64_LENGTH(PAT__DIGEST_SIZE),
    PAT__ID_LENGTH = PAT__TAG_LENGTH + PAT__SECRET_LENGTH,
    /* A key holds only 192 bits of the id's SHA-256, since a longer key costs the server more. */
    PAT__KEY_DIGEST_SIZE = 24,
    PAT__KEY_DIGEST_LENGTH = PAT__BASE64_LENGTH(PAT__KEY_DIGEST_SIZE),
    PAT__TOKEN_SIZE = 16, /* Of a CSRF token or a salt. */
    PAT__TOKEN_LENGTH = PAT__BASE64_LENGTH(PAT__TOKEN_SIZE),
    /* If a login handed its old session over, its CSRF token ends with that session's tag, so that
     * a logout can find the copy. No other token does: 16 bytes in base64 end in A, Q, g or w. */
    PAT__HANDOVER_TAG_AT = PAT__TOKEN_LENGTH - PAT__TAG_LENGTH,
    PAT__HANDLE_LENGTH = 16, /* A handle is the creation time. It begins an index entry. */
    PAT__SESSIONS_PER_CALL = 500,
    /* Keeps a call within the 3,999 words that some managed services accept. */
    PAT__FIELDS_PER_CALL = 1900
};

/* An id, and the digest under which it is stored so that a dump holds no usable cookie. */
typedef struct {
    char text[PAT__ID_LENGTH];
    char digest[PAT__KEY_DIGEST_LENGTH];
} pat__session_id;

/* A session as it is stored, in borrowed strings. includes/record.lua describes the hash. */
typedef struct {
    const redisReply *hash;  /* Its values, or NULL for a session that has just been created... */
    const pat_field *fields; /* ...from these. */
    pat_str handle, csrf, user;
    int64_t created_us, renewed_ms, issued_ms, granted_ms, idle_ms, absolute_ms, size;
    size_t field_count;
    size_t text_bytes; /* Enough for all of its strings and their terminators. */
} pat__session_record;

static inline pat_str pat__session_digest(const pat__session_id *id) {
    return (pat_str){id->digest, sizeof id->digest};
}

/* Whether a store could have issued this text. */
bool pat__is_session_id(pat_str text);

/* Whether text, which must be long enough, begins with a tag. */
bool pat__session_is_tag(const char *text);

/* Whether text has the form of a cookie that a store may import. */
bool pat__is_old_cookie(pat_str text);

bool pat__session_id_parse(pat__session_id *id, pat_str text);
bool pat__session_id_make(pat__op *op, pat__session_id *id, pat_str user);

/* An id made from the digest of text. Its tag is user's, or without a user also comes from text. */
pat__session_id pat__session_id_from(pat_str text, pat_str user);

/* The id that replaces this one. It takes both the old id and the stored salt to find it. */
pat__session_id pat__session_successor(const pat__session_id *id, pat_str salt);

/* Writes the tag of user's sessions, and one more digit that is not used. */
void pat__session_user_tag(char tag[PAT__TAG_LENGTH + 1], pat_str user);

/* Makes a random token in text. */
pat_str pat__session_token(pat__op *op, char text[PAT__TOKEN_LENGTH]);

/* These add a key. tag is the start of an id. The first adds NAME:KIND{TAG}REST. */
void pat__session_tagged_key(pat__op *op, const char *kind, const char *tag, pat_str rest);
void pat__session_key(pat__op *op, const char *tag, pat_str digest);
void pat__session_id_key(pat__op *op, const pat__session_id *id);
void pat__session_index_key(pat__op *op, const char *tag, pat_str user);

/* The key that holds, for grace_ms, the last session with this tag that a login of user replaced.
 */
void pat__session_handover_key(pat__op *op, const char *tag, pat_str user);

/* The key that records an old cookie's import. id is made from the cookie and its user. */
void pat__session_import_record_key(pat__op *op, const pat__session_id *id);

/* The key that holds what has happened to user's sessions that are not imported yet. */
void pat__session_pending_key(pat__op *op, const char *tag, pat_str user);

/* Adds what create.lua, renew.lua and rotate.lua have in common: the keys of id and of the user's
 * index, then id's digest and the two timeouts. It uses the record's user, timeouts and renewed_ms.
 */
void pat__session_lifetime_words(pat__op *op, const pat__session_id *id,
                                 const pat__session_record *record);

/* Adds user's index and the sessions that entries name as keys, and entries as arguments. */
void pat__session_entry_words(pat__op *op, pat_str user, const pat_str *entries, size_t count);

/* Begins the calls that delete those sessions. */
void pat__session_evict(pat__op *op, pat_str user, const pat_str *entries, size_t count);

/* Begins the calls that remove the entries of those that no longer exist. */
void pat__session_prune(pat__op *op, pat_str user, const pat_str *entries, size_t count);

/* Sums the replies of evict.lua, prune.lua or set_user.lua. *missed says that a session may have
 * moved, so the index must be read again. */
bool pat__session_counts(pat__op *op, const pat__replies *replies, int64_t *done, bool *missed);

/* Reads the entries of user's index up to this rank, or all of them if that is -1. */
void pat__session_send_read_index(pat__op *op, pat_str user, int64_t last_rank);

static inline pat_str pat__session_handle_in(pat_str entry) {
    return (pat_str){entry.ptr, PAT__HANDLE_LENGTH};
}

/* Reads an array of an index's entries into memory of the operation. */
pat_str *pat__session_entries(pat__op *op, const redisReply *reply);

/* Checks fields that are to be written, and returns a copy that lasts as long as the operation, or
 * NULL after failing it. Of fields with one name the copy has only the last, and *count is reduced.
 */
const pat_field *pat__session_keep_fields(pat__op *op, const pat_field *fields, size_t *count);

/* The bytes of their names and values. */
size_t pat__session_field_bytes(const pat_field *fields, size_t count);

/* Adds the names and values of fields, in their stored form. */
void pat__session_field_words(pat__op *op, const pat_field *fields, size_t count);

/* Why an operation looks for a session. */
typedef enum {
    PAT__TO_READ,  /* It applies strict_logout itself, or need not. */
    PAT__TO_USE,   /* It changes the session or takes its fields. */
    PAT__TO_TOUCH, /* As to read, and it gives the browser the id in place of an old cookie. */
    PAT__TO_END
} pat__session_purpose;

typedef struct pat__session_op pat__session_op;
typedef void pat__session_fn(pat__session_op *self);

/* The first member of an operation on one id. */
struct pat__session_op {
    pat__op op;
    pat__session_id id;
    unsigned followed;     /* How often id has been found replaced, and set to its successor. */
    pat__session_fn *send; /* Adds the commands for id, and sets the step that reads them. */

    /* The state of the parts that operations share. */
    struct pat__session_creation *creation;    /* create.h */
    struct pat__session_import *import;        /* import.h. NULL unless an old cookie was given. */
    pat__session_fn *if_listed, *checked_send; /* open.h */
};

/* If reply says that the id was replaced, calls send for its successor and returns true. */
bool pat__session_follow(pat__session_op *self, const redisReply *reply);

/* Adds the command that reads the session's hash. */
void pat__session_send_read(pat__session_op *self);

/* Splits the stored value of an application's field. Returns false for any other text. */
bool pat__session_unpack_field(pat_str stored, pat_field *field);

/* Fails the operation for a hash that the store did not write. */
bool pat__session_fail_foreign(pat__op *op);

/* Whether hash belongs to an id that was replaced. If so, it gives the successor's salt. */
bool pat__session_is_replaced(const redisReply *hash, pat_str *salt);

/* Returns false if there is no session, having failed the operation if there is something else. */
bool pat__session_read(pat__op *op, const redisReply *hash, pat__session_record *record);

/* Reads a script's reply that is the value of field 't' into the handle and the numbers of a zeroed
 * record. Returns false after failing the operation. */
bool pat__session_read_numbers(pat__op *op, const redisReply *reply, pat__session_record *record);

/* Gives the record's next field. *at starts at 0. */
bool pat__session_next_field(const pat__session_record *record, size_t *at, pat_field *field);

/* Sets session's times from the record. */
void pat__session_fill_times(pat_session *session, const pat__session_record *record);

/* Replaces all of session's contents. If id is NULL, it gets no CSRF token either. */
bool pat__session_fill(pat__op *op, pat_session *session, const pat__session_id *id,
                       const pat__session_record *record);

void pat__session_clear(void *session);

/* Adds the command that deletes the session. Its reply is what the hash held. */
void pat__session_send_destroy(pat__session_op *self);

/* Adds the command that removes a deleted session from its user's index, unless it was anonymous.
 */
void pat__session_unlist(pat__session_op *self, const pat__session_record *record);
pat__step_fn pat__session_read_unlisted;

#endif
