/* Which forms of rewritten calls (core/rewrite.h) the server accepts on one connection.
 *
 * A form that needs MULTI, or a command that the original does not use, may be forbidden. Sending
 * the original after a refusal would let later commands overtake it. So the first call in such a
 * form is a trial: it is sent as well as the original, and its reply only tells whether the form
 * works. */
#ifndef PAT__TRIALS_H
#define PAT__TRIALS_H

#include "core/rewrite.h"

typedef enum {
    PAT__FORM_UNTRIED,
    PAT__FORM_ON_TRIAL,
    PAT__FORM_WORKS,
    PAT__FORM_REFUSED /* After a minute it counts as untried again. */
} pat__form_status;

/* Zeroed, nothing has been tried. */
typedef struct {
    struct pat__form_trial {
        const pat__call_form *form;
        pat__form_status status;
        int64_t refused_ms;
    } forms[32];
} pat__form_trials;

/* A form that needs no trial works, and so does NULL. */
pat__form_status pat__form_status_of(pat__form_trials *trials, const pat__call_form *form);

void pat__form_set_status(pat__form_trials *trials, const pat__call_form *form,
                          pat__form_status status);

/* Learns from the reply to a call in this form, and returns the form's status. */
pat__form_status pat__form_note_reply(pat__form_trials *trials, const pat__call_form *form,
                                      const redisReply *reply);

#endif
