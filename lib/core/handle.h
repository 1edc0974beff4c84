/* What all handles share: a name, a key prefix and a reference count. Operations hold a reference,
 * which is why a handle may be freed while they run. */
#ifndef PAT__HANDLE_H
#define PAT__HANDLE_H

#include "core/error.h"

#include <stdatomic.h>

/* The first member of every handle. */
typedef struct {
    atomic_size_t references;
    pat_str name;   /* Not terminated: it is the start of prefix. */
    pat_str prefix; /* "name:kind" */
    /* Handles of which this one holds a reference, or NULL. They have none of their own. */
    const void *dependencies[2];
} pat__handle;

/* Allocates a zeroed handle of size bytes, with extra more after it for strings (see
 * pat__handle_extra), and clears err. kind holds no colon, so no two (name, kind) pairs give one
 * prefix. Returns NULL for a bad name. */
void *pat__handle_new(size_t size, size_t extra, const char *name, const char *kind,
                      pat_error *err);

/* The same for a key that other programs share: the prefix is the name alone, braces and all. */
void *pat__handle_exact(size_t size, size_t extra, const char *name, pat_error *err);

static inline char *pat__handle_extra(void *handle, size_t size) {
    return (char *)handle + size;
}

void pat__handle_retain(const void *handle);
void pat__handle_release(const void *handle); /* NULL is ignored. */

/* Checks of options. Each returns false after setting err to PAT_EINVAL. */
bool pat__option_name(const char *option, const char *name, pat_error *err);
bool pat__option_range(const char *option, int64_t value, int64_t least, int64_t most,
                       pat_error *err);
bool pat__option_reserved(const uint64_t *reserved, size_t count, pat_error *err);

bool pat__option_duration(const char *option, int64_t ms, pat_error *err); /* Or 0, or PAT_OFF. */

/* That options is given, and its reserved words are zero. */
#define PAT__OPTIONS_GIVEN(options, err)                                                 \
    ((options) ? pat__option_reserved((options)->reserved,                               \
                                      sizeof(options)->reserved / sizeof(uint64_t), err) \
               : (pat__error(err, PAT_EINVAL, "options is NULL"), false))

/* The same, for a struct that has later options among its reserved words. */
#define PAT__GROWN_OPTIONS_GIVEN(options, err)                                                   \
    ((options) ? pat__option_reserved(&(options)->unused_first, 1, err) &&                       \
                     pat__option_reserved((options)->unused, PAT__COUNT((options)->unused), err) \
               : (pat__error(err, PAT_EINVAL, "options is NULL"), false))

static inline int64_t pat__or_default(int64_t value, int64_t fallback) {
    return value != 0 ? value : fallback;
}

/* An option's value, with 0 and PAT_OFF resolved. */
static inline int64_t pat__setting(int64_t value, int64_t by_default, int64_t if_off) {
    return value == PAT_OFF ? if_off : pat__or_default(value, by_default);
}

#endif
