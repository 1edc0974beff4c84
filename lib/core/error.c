#include "core/error.h"

#include "core/text.h"

#include <stdio.h>

const pat_error pat__no_memory = {PAT_ENOMEM, "out of memory", {0}};

const char *pat_status_name(pat_status status) {
#define NAMED(constant) [constant] = #constant
    static const char *const names[] = {
        NAMED(PAT_OK),       NAMED(PAT_EINVAL),   NAMED(PAT_ENOMEM),      NAMED(PAT_EUNAVAILABLE),
        NAMED(PAT_EINDOUBT), NAMED(PAT_EPARTIAL), NAMED(PAT_EOVERLOADED), NAMED(PAT_ECANCELED),
        NAMED(PAT_EAUTH),    NAMED(PAT_EFULL),    NAMED(PAT_ERANGE),      NAMED(PAT_EDATA),
        NAMED(PAT_ESERVER),  NAMED(PAT_EPROTOCOL)};
#undef NAMED
    return (size_t)status < PAT__COUNT(names) ? names[status] : "PAT_EUNKNOWN";
}

const char *pat_version(void) {
    return PAT_VERSION;
}

/* The length of the printable UTF-8 character at text, or 0 if there is none. */
static size_t printable_length(const unsigned char *text) {
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    if (text[0] < 0xc2 || text[0] > 0xf4 || (text[0] == 0xc2 && text[1] < 0xa0))
        return 0;
    const size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

void pat__verror(pat_error *err, pat_status status, const char *format, va_list values) {
    if (!err)
        return;
    pat_error made = {.status = status};
    (void)vsnprintf(made.message, sizeof made.message, format, values);
    for (unsigned char *at = (unsigned char *)made.message; *at;) {
        const size_t length = printable_length(at);
        if (length == 0)
            *at = '?';
        at += length;
    }
    *err = made;
}

bool pat__error(pat_error *err, pat_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    pat__verror(err, status, format, values);
    va_end(values);
    return false;
}

void pat__error_clear(pat_error *err) {
    if (err)
        *err = (pat_error){.status = PAT_OK};
}

bool pat__summary_add(pat__status_summary *summary, size_t index, pat_status status) {
    if (status == PAT_OK) {
        summary->succeeded++;
        return false;
    }
    const bool in_doubt = status == PAT_EINDOUBT, was_in_doubt = summary->status == PAT_EINDOUBT;
    const bool decides =
        summary->failed++ == 0 || (in_doubt == was_in_doubt ? index < summary->index : in_doubt);
    if (decides) {
        summary->index = index;
        summary->status = status;
    }
    return decides;
}

pat_status pat__summary_status(const pat__status_summary *summary) {
    const bool mixed = summary->failed > 0 && summary->succeeded > 0;
    return mixed && summary->status != PAT_EINDOUBT ? PAT_EPARTIAL : summary->status;
}
