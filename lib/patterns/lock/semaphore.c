#include "patterns/lock/lease.h"

#include "core/number.h"
#include "patterns/lock/permit_acquire.lua.h"
#include "patterns/lock/permit_count.lua.h"
#include "patterns/lock/permit_extend.lua.h"
#include "patterns/lock/permit_release.lua.h"

static void build_semaphore_key(pat__op *op, pat_str subject, pat__expanded_key *key) {
    const pat_str parts[] = {pat__lease_handle_of(op->handle)->base.prefix,
                             PAT__SUBJECT_TAG(subject)};
    memcpy(key->parts, parts, sizeof parts);
    key->count = PAT__COUNT(parts);
}

pat_semaphore *pat_semaphore_new(const pat_semaphore_options *options, pat_error *err) {
    static const pat__lease_type type = {.kind = "permits",
                                         .subject = "subject",
                                         .acquire = &permit_acquire_lua,
                                         .extend = &permit_extend_lua,
                                         .release = &permit_release_lua,
                                         .build_key = build_semaphore_key};
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !pat__option_range("permits", options->permits, 1, PAT__MAX_EXACT, err))
        return NULL;
    const pat_locks_options common = {.name = options->name, .lease_ms = options->lease_ms};
    return pat__lease_handle_new(&type, &common, options->permits, err);
}

void pat_semaphore_free(pat_semaphore *semaphore) {
    pat__handle_release(semaphore);
}

pat_op pat_semaphore_acquire(const pat_semaphore *semaphore, pat_str subject, int64_t wait_ms,
                             pat_lease *out) {
    static const pat__op_kind kind = PAT__ACQUIRE_KIND("semaphore_acquire", "semaphore");
    return pat__lease_acquire(&kind, pat__lease_handle_of(semaphore), subject, NULL, wait_ms, out);
}

pat_op pat_semaphore_extend(const pat_semaphore *semaphore, pat_str subject, pat_lease *lease) {
    static const pat__op_kind kind = PAT__EXTEND_KIND("semaphore_extend", "semaphore");
    return pat__lease_extend(&kind, pat__lease_handle_of(semaphore), subject, lease);
}

pat_op pat_semaphore_release(const pat_semaphore *semaphore, pat_str subject,
                             const pat_lease *lease, bool *was_held) {
    static const pat__op_kind kind = PAT__RELEASE_KIND("semaphore_release", "semaphore");
    return pat__lease_release(&kind, pat__lease_handle_of(semaphore), subject, lease, was_held);
}

pat_op pat_semaphore_count(const pat_semaphore *semaphore, pat_str subject, int64_t *held) {
    static const pat__op_kind kind = {.name = "semaphore_count",
                                      .handle = "semaphore",
                                      .out_size = sizeof *held,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, semaphore, held);
    if (pat__op_ok(op) && pat__check_subject(op, "subject", subject)) {
        pat__expanded_key key;
        build_semaphore_key(op, subject, &key);
        pat__call(op, &permit_count_lua);
        pat__key_parts(op, key.parts, key.count);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}
