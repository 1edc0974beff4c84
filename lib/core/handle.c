#include "core/handle.h"

#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>

void *pat__handle_new(size_t size, size_t extra, const char *name, const char *kind,
                      pat_error *err) {
    if (!pat__option_name("name", name, err))
        return NULL;
    const pat_str parts[] = {pat_cstr(name), PAT__LIT(":"), pat_cstr(kind)};
    const size_t length = pat__total_length(parts, PAT__COUNT(parts));
    pat__handle *const handle = calloc(1, size + extra + length + 1);
    if (!handle) {
        pat__out_of_memory(err);
        return NULL;
    }
    char *const text = (char *)handle + size + extra;
    pat__join(text, parts, PAT__COUNT(parts));
    atomic_init(&handle->references, 1);
    handle->name = (pat_str){text, parts[0].len};
    handle->prefix = (pat_str){text, length};
    handle->lane = pat__hash(handle->name);
    pat__error_clear(err);
    return handle;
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

void pat__handle_release(const void *handle) {
    while (handle &&
           atomic_fetch_sub_explicit(references_of(handle), 1, memory_order_acq_rel) == 1) {
        const void *const companion = ((const pat__handle *)handle)->companion;
        pat__free_const(handle);
        handle = companion;
    }
}

bool pat__option_name(const char *option, const char *name, pat_error *err) {
    const pat_str text = pat_cstr(name);
    if (text.len == 0)
        return pat__error(err, PAT_EINVAL, "%s is missing: give one such as \"myapp:login\"",
                          option);
    if (text.len > PAT_MAX_NAME)
        return pat__error(err, PAT_EINVAL, "%s has %zu bytes; the limit is %d", option, text.len,
                          PAT_MAX_NAME);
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
