/* cookie - reads and writes the HTTP cookie that carries a session's id. */
#ifndef PATTERNS_COOKIE_H
#define PATTERNS_COOKIE_H

#include "core.h"

PAT_BEGIN_DECLS

/* When a browser sends the cookie with a request that another site caused. */
typedef enum { PAT_SAME_SITE_LAX = 0, PAT_SAME_SITE_STRICT, PAT_SAME_SITE_NONE } pat_same_site;

/* A cookie's attributes. Zeroed, or NULL, they are the safest that work: HttpOnly, Secure,
 * SameSite=Lax, and a name that no other host or path can set. */
typedef struct {
    const char *name;   /* Default "__Host-session"; with a path or a domain "__Secure-session"; if
                           insecure "session". */
    const char *path;   /* Default "/". */
    const char *domain; /* Default: this host alone. */
    int64_t max_age_ms; /* Default: until the browser closes. */
    pat_same_site same_site;
    bool insecure;      /* Leaves out Secure, for development over plain HTTP. */
    bool script_access; /* Leaves out HttpOnly. */
    uint64_t reserved[8];
} pat_cookie_options;

/* Returns the value of the next cookie called name in *header, the value of a Cookie header,
 * without quotes or surrounding space, and moves *header past it. The result points into the header
 * and is not terminated. When there is none, ptr is NULL. */
pat_str pat_cookie_next(pat_str *header, const char *name);

/* Returns the first value of this cookie that has the form of a session's id, in the same way, or
 * else the first that a store could import (see import_template in session.h). Pass
 * the result to pat_session_touch() whatever it is. */
pat_str pat_cookie_session_id(const pat_cookie_options *options, pat_str header);

/* Writes the value of a Set-Cookie header, terminated. PAT_EINVAL, with an empty buffer, for what a
 * header cannot hold or a browser would drop: a __Host- name with a domain, say. 256 bytes suffice
 * for a session's id and the default attributes. */
pat_status pat_cookie_set(const pat_cookie_options *options, pat_str value, char *buffer,
                          size_t size, pat_error *err);

/* The same for the header that deletes the cookie. */
pat_status pat_cookie_delete(const pat_cookie_options *options, char *buffer, size_t size,
                             pat_error *err);

PAT_END_DECLS
#endif
