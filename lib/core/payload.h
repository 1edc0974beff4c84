/* The limit on what a message may carry. */
#ifndef PAT__PAYLOAD_H
#define PAT__PAYLOAD_H

#include "core/op.h"

/* Checks a max_payload option, and gives the limit that it stands for. */
static inline bool pat__option_payload(int64_t max_payload, size_t *limit, pat_error *err) {
    enum { BY_DEFAULT = 1024 * 1024 };
    *limit = (size_t)pat__setting(max_payload, BY_DEFAULT, PAT_MAX_VALUE);
    return pat__option_range("max_payload", max_payload, PAT_OFF, PAT_MAX_VALUE, err);
}

static inline bool pat__check_payload_size(pat__op *op, size_t size, size_t limit) {
    return size <= limit ||
           pat__op_fail(op, PAT_EINVAL,
                        "the payload has %zu bytes; the limit is %zu, so send a reference to it "
                        "or raise max_payload",
                        size, limit);
}

static inline bool pat__check_payload(pat__op *op, pat_str payload, size_t limit) {
    return pat__check_payload_size(op, payload.len, limit) &&
           pat__check_bytes(op, "payload", payload, limit);
}

#endif
