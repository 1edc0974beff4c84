/* Writing outcomes. Every pat_error parameter may be NULL. */
#ifndef PAT__ERROR_H
#define PAT__ERROR_H

#include "patterns/core.h"

#include <stdarg.h>

#define PAT__PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))

/* The two arguments of "%.*s" for a piece of input, cut so that the rest of the message fits. */
#define PAT__SHOW(text) (int)((text).len < 64 ? (text).len : 64), ((text).ptr ? (text).ptr : "")

/* Sets err and returns false. Control characters become '?', since messages quote servers and users
 * and end up in logs and terminals. The values may point into err itself. */
bool pat__error(pat_error *err, pat_status status, const char *format, ...) PAT__PRINTF(3, 4);
void pat__verror(pat_error *err, pat_status status, const char *format, va_list values)
    PAT__PRINTF(3, 0);

extern const pat_error pat__no_memory;

/* Inline, so that an analyzer sees that it returns false. */
static inline bool pat__out_of_memory(pat_error *err) {
    pat__error(err, PAT_ENOMEM, "out of memory");
    return false;
}

void pat__error_clear(pat_error *err);

/* Folds the statuses of a pipeline's operations into one. */
typedef struct {
    size_t succeeded, failed;
    size_t index; /* Of the failure that decides: the first in doubt, or else the first. */
    pat_status status;
} pat__status_summary;

/* Returns whether this operation is now the failure that decides. */
bool pat__summary_add(pat__status_summary *summary, size_t index, pat_status status);
pat_status pat__summary_status(const pat__status_summary *summary);

#endif
