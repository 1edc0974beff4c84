#include "engine/pipeline/trials.h"

#include "core/clock.h"

enum { RETRY_MS = 60000 };

static bool needs_trial(const pat__call_form *form) {
    return form && (form->transaction || form->try_first);
}

/* NULL if the table is full. */
static struct pat__form_trial *trial_of(pat__form_trials *trials, const pat__call_form *form) {
    for (size_t i = 0; i < PAT__COUNT(trials->forms); i++)
        if (!trials->forms[i].form || trials->forms[i].form == form) {
            trials->forms[i].form = form;
            return &trials->forms[i];
        }
    return NULL;
}

pat__form_status pat__form_status_of(pat__form_trials *trials, const pat__call_form *form) {
    if (!needs_trial(form))
        return PAT__FORM_WORKS;
    struct pat__form_trial *const trial = trial_of(trials, form);
    if (!trial)
        return PAT__FORM_REFUSED;
    if (trial->status == PAT__FORM_REFUSED && pat__monotonic_ms() - trial->refused_ms >= RETRY_MS)
        trial->status = PAT__FORM_UNTRIED;
    return trial->status;
}

void pat__form_set_status(pat__form_trials *trials, const pat__call_form *form,
                          pat__form_status status) {
    struct pat__form_trial *const trial = trial_of(trials, form);
    if (trial)
        *trial = (struct pat__form_trial){form, status, pat__monotonic_ms()};
}

pat__form_status pat__form_note_reply(pat__form_trials *trials, const pat__call_form *form,
                                      const redisReply *reply) {
    const pat__form_status status = pat__form_status_of(trials, form);
    if (!needs_trial(form))
        return status;
    pat__form_status learnt = status == PAT__FORM_ON_TRIAL ? PAT__FORM_UNTRIED : status;
    if (!pat__reply_is_error(reply) || pat__reply_has_code(reply, "WRONGTYPE"))
        learnt = PAT__FORM_WORKS;
    else if (pat__error_is_final(reply)) /* OOM too: then even a read is refused inside MULTI. */
        learnt = PAT__FORM_REFUSED;
    pat__form_set_status(trials, form, learnt);
    return learnt;
}
