#include "core/handle.h"

#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>

static bool check_name_length(const char *option, pat_str name, pat_error *err) {
    if (name.len == 0)
        return pat__error(err, PAT_EINVAL, "%s is missing: give one such as \"myapp:login\"",
                          option);
    return name.len <= PAT_MAX_NAME ||
           pat__error(err, PAT_EINVAL, "%s has %zu bytes; the limit is %d", option, name.len,
                      PAT_MAX_NAME);
}

/* The first of the prefix's parts is the name. */
static void *new_handle(size_t size, size_t extra, const pat_str *parts, size_t count,
                        pat_error *err) {
    const size_t length = pat__total_length(parts, count);
    pat__handle *const handle = calloc(1, size + extra + length + 1);
    if (!handle) {
        pat__out_of_memory(err);
        return NULL;
    }
    char *const text = (char *)handle + size + extra;
    pat__join(text, parts, count);
    atomic_init(&handle->references, 1);
    handle->name = (pat_str){text, parts[0].len};
    handle->prefix = (pat_str){text, length};
    pat__error_clear(err);
    return handle;
}

void *pat__handle_new(size_t size, size_t extra, const char *name, const char *kind,
                      pat_error *err) {
    if (!pat__option_name("name", name, err))
        return NULL;
    return new_handle(size, extra, PAT__PARTS(pat_cstr(name), PAT__LIT(":"), pat_cstr(kind)), err);
}

void *pat__handle_exact(size_t size, size_t extra, const char *name, pat_error *err) {
    if (!check_name_length("name", pat_cstr(name), err))
        return NULL;
    return new_handle(size, extra, PAT__PARTS(pat_cstr(name)), err);
}

/* The count is the one part of a handle that changes. */
static atomic_size_t *references_of(const void *handle) {
    const union {
        const void *shared;
        pat__handle *counted;
    } pointer = {handle};
    return &pointer.counted->references;
}

void pat__handle_retain(const void *handle) {
    atomic_fetch_add_explicit(references_of(handle), 1, memory_order_relaxed);
}

static bool drops_last_reference(const void *handle) {
    return handle && atomic_fetch_sub_explicit(references_of(handle), 1, memory_order_acq_rel) == 1;
}

void pat__handle_release(const void *handle) {
    if (!drops_last_reference(handle))
        return;
    const pat__handle *const self = handle;
    for (size_t i = 0; i < PAT__COUNT(self->dependencies); i++)
        if (drops_last_reference(self->dependencies[i]))
            pat__free_const(self->dependencies[i]);
    pat__free_const(handle);
}

bool pat__option_name(const char *option, const char *name, pat_error *err) {
    const pat_str text = pat_cstr(name);
    if (!check_name_length(option, text, err))
        return false;
    if (strpbrk(name, "{}"))
        return pat__error(
            err, PAT_EINVAL,
            "%s \"%.*s\" holds a brace, which would choose its cluster slot: remove it", option,
            PAT__SHOW(text));
    return true;
}

bool pat__option_range(const char *option, int64_t value, int64_t least, int64_t most,
                       pat_error *err) {
    return (value >= least && value <= most) ||
           pat__error(err, PAT_EINVAL, "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64,
                      option, value, least, most);
}

bool pat__option_reserved(const uint64_t *reserved, size_t count, pat_error *err) {
    for (size_t i = 0; i < count; i++)
        if (reserved[i] != 0)
            return pat__error(
                err, PAT_EINVAL,
                "a reserved word of the options is not zero: zero-initialise them, or "
                "link a libpatterns as new as the headers");
    return true;
}

bool pat__option_duration(const char *option, int64_t ms, pat_error *err) {
    return pat__option_range(option, ms, PAT_OFF, PAT_MAX_DURATION_MS, err);
}
