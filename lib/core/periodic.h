/* Handles that keep one key for each subject and period: counters, unique counts and sets. */
#ifndef PAT__PERIODIC_H
#define PAT__PERIODIC_H

#include "core/calendar.h"

/* The first member of such a handle. */
typedef struct {
    pat__handle handle;
    pat__calendar calendar;
} pat__periodic;

/* Like pat__handle_new(), after checking the calendar. */
void *pat__periodic_new(size_t size, size_t extra, const char *name, const char *kind,
                        pat__calendar calendar, int64_t keep_periods, pat_error *err);

/* The same from a pattern's options, which must have been given. */
#define PAT__PERIODIC_NEW(size, extra, options, kind, err)                                  \
    pat__periodic_new(size, extra, (options)->name, kind,                                   \
                      (pat__calendar){(options)->period, (options)->zone, (options)->clock, \
                                      (options)->pinned_ms, 0},                             \
                      (options)->keep_periods, err)

/* Begins an operation on subject's last `periods` periods. Returns false if op is NULL or has
 * failed, now or earlier. */
bool pat__periodic_begin(pat__op *op, pat_str subject, int64_t periods, pat__period_time *moment);

/* The parts of a key, for PAT__KEY() and the like. text is a pat__period_text. */
#define PAT__PERIODIC_KEY_PARTS(periodic, period, subject, text)                       \
    (periodic)->handle.prefix, pat__period_label(&(periodic)->calendar, period, text), \
        PAT__SUBJECT_TAG(subject)

void pat__periodic_key(pat__op *op, const pat__periodic *periodic, int64_t period, pat_str subject);

/* The pat__expiry() of a key of the chosen period. */
int64_t pat__periodic_expiry(const pat__periodic *periodic, const pat__period_time *moment);

/* Calls command, such as SADD, with members on subject's key of the chosen period, and gives a new
 * key its expiry. The reply is an integer: for SADD, the number of new members. If the caller wants
 * no result, the call may be merged with others, and the integer means nothing. */
void pat__periodic_add(pat__op *op, const char *command, pat_str subject, const pat_str *members,
                       size_t count);

/* Removes subject's key of the chosen period, in the background. The reply is 1 or 0. */
void pat__periodic_delete(pat__op *op, pat_str subject);

#endif
