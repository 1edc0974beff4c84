/* Checks of an operation's arguments. */
#include "core/op.h"

#include "core/clock.h"

bool pat__check_range(pat__op *op, const char *what, int64_t value, int64_t least, int64_t most) {
    pat_error error;
    return pat__option_range(what, value, least, most, &error) || pat__op_fail_as(op, &error);
}

bool pat__check_given(pat__op *op, const char *what, const void *pointer) {
    return pointer || pat__op_fail(op, PAT_EINVAL, "%s is NULL", what);
}

bool pat__check_bytes(pat__op *op, const char *what, pat_str bytes, size_t most) {
    if (!bytes.ptr && bytes.len > 0)
        return pat__op_fail(op, PAT_EINVAL, "%s is NULL but has length %zu", what, bytes.len);
    return bytes.len <= most || pat__op_fail(op, PAT_EINVAL, "%s has %zu bytes; the limit is %zu",
                                             what, bytes.len, most);
}

bool pat__check_subject(pat__op *op, const char *what, pat_str subject) {
    return pat__check_bytes(op, what, subject, PAT_MAX_SUBJECT);
}

bool pat__check_array(pat__op *op, const char *what, const void *array, size_t count) {
    if (count > PAT_MAX_BATCH)
        return pat__op_fail(op, PAT_EINVAL, "%s has %zu items; the limit is %d, so split the work",
                            what, count, PAT_MAX_BATCH);
    return count == 0 || pat__check_given(op, what, array);
}

bool pat__check_strings(pat__op *op, const char *what, const pat_str *strings, size_t count,
                        size_t most) {
    if (!pat__check_array(op, what, strings, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const pat_str one = strings[i];
        if (one.len > most || (!one.ptr && one.len > 0))
            return pat__op_fail(op, PAT_EINVAL, "%s[%zu] %s %zu bytes; the limit is %zu", what, i,
                                one.ptr ? "has" : "is NULL but claims", one.len, most);
    }
    return true;
}

bool pat__check_clock(pat__op *op, const pat_clock *clock, int64_t *now_ms) {
    *now_ms = clock->now_ms(clock->arg);
    return pat__check_range(op, "the clock's time in milliseconds", *now_ms, 0, PAT__LAST_MS);
}
