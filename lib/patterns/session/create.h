/* Creating a session, and keeping its user within max_per_user. Logins and imports share it. */
#ifndef PAT__SESSION_CREATE_H
#define PAT__SESSION_CREATE_H

#include "patterns/session/store.h"

typedef struct pat__session_creation {
    /* The caller sets these. Strings must last as long as the operation. */
    pat__session_id id;
    char csrf[PAT__TOKEN_LENGTH];
    pat_str user;
    const pat_field *fields;
    size_t count;
    pat_session_lifetime lifetime;
    pat_str replaced;      /* The handle of a session of the same user that is about to end. */
    const char *next_step; /* ARGV[5] of create.lua. */
    pat_session *out;      /* Gets the new session. May be NULL. */
    pat__session_fn *done; /* Called at the end, also after a refusal. */

    /* An import also sets these. salt becomes the salt that is recorded, which is another if a
     * parallel import came first, or empty if the old session has ended. */
    const pat__session_id *import_record;
    pat_str salt;
    int64_t import_record_ms;

    bool refused; /* By keep_oldest. */

    /* The rest is private. */
    bool pruned; /* The index has been cleared of sessions that no longer exist. */
    char handle[PAT__HANDLE_LENGTH];
    const pat_str *older; /* Entries, oldest first. */
    size_t older_count;
} pat__session_creation;

/* Adds the first commands. creation must last as long as the operation. */
void pat__session_start(pat__session_op *self, pat__session_creation *creation);

#endif
