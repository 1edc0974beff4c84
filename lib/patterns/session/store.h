/* What the session operations share: ids, keys and the stored record. */
#ifndef PAT__SESSION_STORE_H
#define PAT__SESSION_STORE_H

#include "core/op.h"
#include "core/token.h"
#include "patterns/session.h"

struct pat_sessions {
    pat__handle handle;
    int64_t idle_ms, absolute_ms;
    int refresh_percent, jitter_percent;
    int max_per_user; /* 0: no limit. */
    size_t max_bytes;
};

enum {
    PAT__TAG_LENGTH = 3, /* Hex digits that choose the cluster slot, shared by a user's sessions. */
    PAT__SECRET_LENGTH = PAT__BASE64_LENGTH(PAT__DIGEST_SIZE),
    PAT__ID_LENGTH = PAT__TAG_LENGTH + PAT__SECRET_LENGTH,
    PAT__CSRF_SIZE = 16,
    PAT__CSRF_LENGTH = PAT__BASE64_LENGTH(PAT__CSRF_SIZE),
    PAT__CREATED_LENGTH = 16 /* Digits of the time that begins an entry of an index. */
};

/* An id, and the digest under which it is stored so that a dump holds no usable cookie. */
typedef struct {
    char text[PAT__ID_LENGTH];
    char digest[PAT__SECRET_LENGTH];
} pat__session_id;

static inline pat_str pat__session_digest(const pat__session_id *id) {
    return (pat_str){id->digest, sizeof id->digest};
}

/* Returns false for text that no store could have issued. */
bool pat__session_id_parse(pat__session_id *id, pat_str text);
bool pat__session_id_make(pat__op *op, pat__session_id *id, pat_str user);

/* These add a key. tag is the start of an id. */
void pat__session_key(pat__op *op, const char *tag, pat_str digest);
void pat__session_index_key(pat__op *op, const char *tag, pat_str user);

/* Adds the keys and the first three arguments of a script that sets a session's expiry. The two
 * timeouts are the session's own, or 0. */
void pat__session_lifetime_words(pat__op *op, const pat__session_id *id, pat_str user,
                                 int64_t idle_ms, int64_t absolute_ms);

/* A session's hash, as views into the reply that holds it. */
typedef struct {
    const redisReply *hash;
    pat_str created, csrf, user;
    int64_t created_us, granted_ms, idle_ms, absolute_ms;
    size_t field_count, field_bytes;
} pat__session_record;

/* Returns false if there is no session, having failed the operation if there is something else. */
bool pat__session_read(pat__op *op, const redisReply *hash, pat__session_record *record);

/* Fills a result. The fields are the record's if it has a hash, else the given ones. */
bool pat__session_fill(pat__op *op, pat_session *session, pat_str id,
                       const pat__session_record *record, const pat_field *fields);

void pat__session_clear(void *session);

/* Checks fields that are to be written, and sets *bytes to their size. */
bool pat__session_check_fields(pat__op *op, const pat_field *fields, size_t count, size_t *bytes);

#endif
