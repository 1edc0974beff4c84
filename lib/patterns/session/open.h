/* From the text that a caller gives as an id to the session that it names. */
#ifndef PAT__SESSION_OPEN_H
#define PAT__SESSION_OPEN_H

#include "patterns/session/store.h"

/* Sets self->id and calls send, at once or after the steps that an import or strict_logout needs.
 * If text turns out to name no session, it may call absent instead, which may be NULL. */
void pat__session_open(pat__session_op *self, pat_str text, pat__session_purpose purpose,
                       pat__session_fn *send, pat__session_fn *absent);

/* For strict_logout: checks that the user's index lists the session just read, and then calls
 * if_listed, which may be NULL. Otherwise it ends the session and calls self->send again. */
void pat__session_check_listed(pat__session_op *self, const pat__session_record *record,
                               pat__session_fn *if_listed);

#endif
