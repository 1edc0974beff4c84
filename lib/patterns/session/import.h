/* Turning the plain hash that an old cookie names into a session. */
#ifndef PAT__SESSION_IMPORT_H
#define PAT__SESSION_IMPORT_H

#include "patterns/session/store.h"

/* Begins the steps that set self->id and call self->send, or else call absent, which may be NULL.
 * cookie must pass pat__is_old_cookie(). To touch, it also retires the cookie. To end the session,
 * it imports nothing, and the caller retires the cookie afterwards. */
void pat__session_import_cookie(pat__session_op *self, pat_str cookie, pat__session_purpose purpose,
                                pat__session_fn *absent);

/* If the operation was given an old cookie whose hash still exists, deletes that and starts the
 * cookie's grace. Then calls next, which may be NULL. */
void pat__session_retire_cookie(pat__session_op *self, pat__session_fn *next);

/* Whether the operation has ended an old session that was never imported. */
bool pat__session_ended_unimported(const pat__session_op *self);

/* Adds the call that keeps user's old sessions from being imported. Its reply is an integer. */
void pat__session_bar_imports(pat__op *op, pat_str user);

/* Adds the calls that make user's old sessions get these fields when they are imported. */
void pat__session_amend_imports(pat__op *op, pat_str user, const pat_field *fields, size_t count);

#endif
