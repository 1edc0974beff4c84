#include "patterns/wrappers.h"

#include "core/run.h"

enum { DEFAULT_DURABILITY_WAIT_MS = 1500, MAX_REPLICAS = 1000 };

pat_op pat_with_timeout(pat_op wrapped, int64_t timeout_ms) {
    pat__op *const op = pat__op_of(wrapped);
    if (pat__op_ok(op) &&
        pat__check_range(op, "timeout_ms", timeout_ms, PAT_OFF, PAT_MAX_DURATION_MS))
        op->timeout_ms = timeout_ms;
    return wrapped;
}

static bool check_durability(const pat_durability *options, pat_error *err) {
    return PAT__OPTIONS_GIVEN(options, err) &&
           pat__option_range("replicas", options->replicas, 0, MAX_REPLICAS, err) &&
           pat__option_range("wait_ms", options->wait_ms, 0, PAT_MAX_DURATION_MS, err) &&
           (options->replicas > 0 || options->fsync ||
            pat__error(err, PAT_EINVAL, "the durability asks for nothing: set replicas or fsync"));
}

pat_op pat_durable(pat_op wrapped, const pat_durability *durability) {
    pat__op *const op = pat__op_of(wrapped);
    pat_error error;
    if (!pat__op_ok(op))
        return wrapped;
    if (check_durability(durability, &error))
        op->durability =
            (pat__durability){durability->replicas, durability->fsync,
                              pat__or_default(durability->wait_ms, DEFAULT_DURABILITY_WAIT_MS)};
    else
        pat__op_fail_as(op, &error);
    return wrapped;
}
