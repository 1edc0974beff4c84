#include "kept.h"

#include "report.h"

#include <stdarg.h>
#include <stdlib.h>

typedef union block {
    union block *earlier;
    max_align_t alignment;
} block;

static block *latest;

void *keep_zeroes(size_t size) {
    block *const added = calloc(1, sizeof *added + size);
    if (!added)
        exit(report_failure(EXIT_SYSTEM, "out of memory"));
    added->earlier = latest;
    latest = added;
    return added + 1;
}

pat_str keep_bytes(pat_str bytes) {
    char *const copy = keep_zeroes(bytes.len + 1);
    if (bytes.len > 0)
        memcpy(copy, bytes.ptr, bytes.len);
    return (pat_str){copy, bytes.len};
}

const char *keep_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *const text = keep_zeroes(size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

/* The capacity is always the next power of two. */
void *with_room(void *array, size_t count, size_t element_size) {
    if ((count & (count - 1)) != 0)
        return array;
    void *const larger = keep_zeroes((count > 0 ? 2 * count : 1) * element_size);
    return count > 0 ? memcpy(larger, array, count * element_size) : larger;
}

void free_kept_memory(void) {
    while (latest) {
        block *const earlier = latest->earlier;
        free(latest);
        latest = earlier;
    }
}
