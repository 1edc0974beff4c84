/* session - server-side sessions with an idle and an absolute timeout.
 *
 * An id is 256 random bits behind a short routing tag. Only a digest of it is stored, so a copy of
 * the database holds no usable cookie. Text that no store could have issued is just not found,
 * without asking the server. No operation brings back a session that has ended. */
#ifndef PATTERNS_SESSION_H
#define PATTERNS_SESSION_H

#include "core.h"

PAT_BEGIN_DECLS

/* A session store. Either timeout may be PAT_OFF, but not both. */
typedef struct {
    const char *name;
    int64_t idle_ms;     /* The longest that an unused session lives. Default 30 minutes. */
    int64_t absolute_ms; /* Default 24 hours. */
    int refresh_percent; /* Renew once this much of idle_ms has passed. Default 25; off: always. */
    int jitter_percent;  /* Shortens each renewal by up to this much. Default 5. */
    int max_per_user;    /* The oldest gives way. Default 100. */
    bool keep_oldest;    /* At max_per_user, refuse the newcomer instead. */
    int64_t max_bytes;   /* Of a session's field names and values. Default 65,536. */
    int64_t rotate_ms;   /* A touch that renews also replaces an id this old. Default: off. */
    int64_t grace_ms;    /* How long a replaced id leads to its successor. Default 10 seconds. */
    __extension__ union {
        uint64_t reserved[16]; /* Later options take the place of these words. */
        __extension__ struct {
            uint64_t unused_first;
            /* The keys of older code's sessions, which are plain hashes: "session:<subject>", where
             * <subject> is the old cookie's value. Every operation then takes such a cookie as an
             * id, and imports its session. It must have from 16 to 128 letters, digits, - and _,
             * but not 45 to 47, which is taken for an id. Default: none. */
            const char *import_template;
            /* The field of those hashes that names the user. Without it they are anonymous. */
            const char *import_user_field;
            /* A session counts only while its user's index lists it, so logging out everywhere
             * holds even if the server has evicted the index. A touch takes one more round trip. */
            bool strict_logout;
            uint64_t unused[12];
        };
    };
} pat_sessions_options;

/* A session as it was read. It owns its strings: free them with pat_session_clear(). */
typedef struct {
    bool found;
    bool refused;    /* Not started: the user has max_per_user, and keep_oldest is set. */
    bool id_changed; /* id is not the one that was given: send the cookie again. */
    pat_str id;      /* For the cookie. */
    pat_str user;
    const pat_field *fields; /* In no particular order. */
    size_t field_count;
    int64_t ttl_ms;
    int64_t created_ms, renewed_ms; /* Unix time, by the server's clock. */
    pat_str handle;     /* Names it for pat_session_revoke(), and cannot log in. Safe to show. */
    pat_str csrf_token; /* For its forms. It survives a rotation but not a login. */
    uint64_t reserved[12];
} pat_session;

typedef struct pat_sessions pat_sessions;

/* Makes a store. Returns NULL with PAT_EINVAL or PAT_ENOMEM. */
pat_sessions *pat_sessions_new(const pat_sessions_options *options, pat_error *err);

/* Frees the handle, not the sessions. NULL is ignored. */
void pat_sessions_free(pat_sessions *store);

/* Returns a field's value, which session owns. Absent: ptr is NULL. */
pat_str pat_session_field(const pat_session *session, const char *name);

/* Whether token is this session's CSRF token, compared in constant time. */
PAT_MUST_USE bool pat_session_csrf_matches(const pat_session *session, pat_str token);

/* Frees what session owns and zeroes it. Safe on a zeroed session and on NULL. */
void pat_session_clear(pat_session *session);

/* Starts a session under a new id. An empty or NULL user makes an anonymous session. */
PAT_MUST_USE pat_op pat_session_create(const pat_sessions *store, pat_str user,
                                       const pat_field *fields, size_t count, pat_session *out);

/* Starts user's session under a new id and kills id at once. The old fields carry over, under the
 * new ones, only if id was anonymous or the same user's. id may be empty or unknown. If the login
 * is refused, or the fields together would pass max_bytes (PAT_ERANGE), id stays as it was.
 * For grace_ms, another login with the same id and user gets the same fields, as when a form is
 * sent twice. */
PAT_MUST_USE pat_op pat_session_login(const pat_sessions *store, pat_str id, pat_str user,
                                      const pat_field *fields, size_t count, pat_session *out);

/* A session's own timeouts. 0 follows the store's. Either may be off, but not both. */
typedef struct {
    int64_t idle_ms, absolute_ms;
    uint64_t reserved[4];
} pat_session_lifetime;

/* pat_session_login() with timeouts of the session's own: "remember me". */
PAT_MUST_USE pat_op pat_session_login_for(const pat_sessions *store, pat_str id, pat_str user,
                                          const pat_field *fields, size_t count,
                                          const pat_session_lifetime *lifetime, pat_session *out);

/* Reads the session and slides its expiry. An id that the store never issued is just not found. It
 * is one round trip that writes nothing, and a second when a renewal is due. An old cookie (see
 * import_template) gets a new id, and works for grace_ms more. */
PAT_MUST_USE pat_op pat_session_touch(const pat_sessions *store, pat_str id, pat_session *out);

/* Reads the session and leaves its expiry alone. */
PAT_MUST_USE pat_op pat_session_peek(const pat_sessions *store, pat_str id, pat_session *out);

/* Touches the session and replaces its id. For grace_ms the old id works as the new one in every
 * operation, so parallel requests get the same successor. Use pat_session_login() instead whenever
 * privileges change. */
PAT_MUST_USE pat_op pat_session_rotate(const pat_sessions *store, pat_str id, pat_session *out);

/* Ends the session at once. */
PAT_MUST_USE pat_op pat_session_destroy(const pat_sessions *store, pat_str id, bool *found);

/* Sets fields and leaves the others, and the expiry, alone. Names and values are any bytes. A write
 * that would take the session past max_bytes is refused whole: with PAT_EINVAL if it is too large
 * by itself, else with PAT_ERANGE. */
PAT_MUST_USE pat_op pat_session_set(const pat_sessions *store, pat_str id, const pat_field *fields,
                                    size_t count, bool *found);

/* Removes the named fields. found is about the session, not the fields. */
PAT_MUST_USE pat_op pat_session_remove(const pat_sessions *store, pat_str id, const pat_str *names,
                                       size_t count, bool *found);

/* The result of pat_session_add(). */
typedef struct {
    bool found; /* The session. */
    int64_t value;
    uint64_t reserved[2];
} pat_session_sum;

/* Adds to a field that holds an integer, or is absent. Other text is PAT_EDATA, and overflow is
 * PAT_ERANGE. */
PAT_MUST_USE pat_op pat_session_add(const pat_sessions *store, pat_str id, pat_str name,
                                    int64_t delta, pat_session_sum *out);

/* The result of pat_session_take(). Free it with pat_session_taken_clear(). */
typedef struct {
    bool found;    /* The session. */
    pat_str value; /* Absent: ptr is NULL. */
    uint64_t reserved[2];
} pat_session_taken;

/* Reads a field and removes it, so that only one request gets it: a flash message. */
PAT_MUST_USE pat_op pat_session_take(const pat_sessions *store, pat_str id, pat_str name,
                                     pat_session_taken *out);

/* Frees the value and zeroes taken. Safe on a zeroed one and on NULL. */
void pat_session_taken_clear(pat_session_taken *taken);

/* A user's sessions, oldest first. Their ids and CSRF tokens are empty. Free them all with
 * pat_session_roster_clear(), and none by itself. */
typedef struct {
    const pat_session *sessions;
    size_t count;
    uint64_t reserved[4];
} pat_session_roster;

/* Lists user's sessions. */
PAT_MUST_USE pat_op pat_session_list(const pat_sessions *store, pat_str user,
                                     pat_session_roster *out);

/* Frees what roster owns and zeroes it. Safe on a zeroed one and on NULL. */
void pat_session_roster_clear(pat_session_roster *roster);

/* Ends the session of user that has this handle. Another user's handle is not found. */
PAT_MUST_USE pat_op pat_session_revoke(const pat_sessions *store, pat_str user, pat_str handle,
                                       bool *found);

/* Logs user out everywhere, but for keep_id if that is not empty. With import_template it also
 * keeps the user's remaining old sessions from being imported, but does not count them. If a reply
 * is lost and the work is sent again, destroyed may fall short, as may found in
 * pat_session_revoke(). */
PAT_MUST_USE pat_op pat_session_destroy_user(const pat_sessions *store, pat_str user,
                                             pat_str keep_id, int64_t *destroyed);

/* Sets fields in all of user's sessions, as after a change of role. If one would pass max_bytes,
 * none is changed, provided that there are at most 500. */
PAT_MUST_USE pat_op pat_session_set_user(const pat_sessions *store, pat_str user,
                                         const pat_field *fields, size_t count, int64_t *updated);

PAT_END_DECLS
#endif
