/* session - server-side sessions with an idle and an absolute timeout. */
#ifndef PATTERNS_SESSION_H
#define PATTERNS_SESSION_H

#include "core.h"

PAT_BEGIN_DECLS

/* A session store. */
typedef struct {
    const char *name;
    int64_t idle_ms;     /* The longest that an unused session lives. Default 30 minutes. */
    int64_t absolute_ms; /* Default 24 hours. */
    int refresh_percent; /* Renew once this much of idle_ms has passed. Default 25; off: always. */
    int jitter_percent;  /* Shortens each renewal by up to this much. Default 5. */
    int max_per_user;    /* The oldest gives way. Default 100. */
    uint64_t reserved[16];
} pat_sessions_options;

/* A session as it was read. It owns its strings: free them with pat_session_clear(). */
typedef struct {
    bool found;
    pat_str id; /* For the cookie. */
    pat_str user;
    const pat_field *fields;
    size_t field_count;
    int64_t ttl_ms;
    uint64_t reserved[12];
} pat_session;

typedef struct pat_sessions pat_sessions;

/* Makes a store. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_sessions *pat_sessions_new(const pat_sessions_options *options, pat_error *err);

/* Frees the handle, not the sessions. NULL is ignored. */
void pat_sessions_free(pat_sessions *store);

/* Returns a field's value, which session owns. Absent: ptr is NULL. */
pat_str pat_session_field(const pat_session *session, const char *name);

/* Frees what session owns and zeroes it. Safe on a zeroed session and on NULL. */
void pat_session_clear(pat_session *session);

/* Starts a session under a new id. An empty user makes an anonymous session. */
PAT_MUST_USE pat_op pat_session_create(const pat_sessions *store, pat_str user,
                                       const pat_field *fields, size_t count, pat_session *out);

/* Reads the session and slides its expiry. An id that the store never issued is just not found. */
PAT_MUST_USE pat_op pat_session_touch(const pat_sessions *store, pat_str id, pat_session *out);

/* Ends the session at once. */
PAT_MUST_USE pat_op pat_session_destroy(const pat_sessions *store, pat_str id, bool *found);

PAT_END_DECLS
#endif
