#include "patterns/lock/lease.h"

#include "core/number.h"
#include "core/wire.h"
#include "patterns/lock/acquire.lua.h"
#include "patterns/lock/extend.lua.h"
#include "patterns/lock/release.lua.h"

/* Resources share this many fence counters, so that no key stays behind for each. */
enum { FENCE_COUNTERS = 512, TAG_PART = 2 };

static void build_lock_key(const pat__lease_handle *locks, pat_str resource, pat__lease_key *key) {
    pat__digits digits;
    char *text = key->text;
    key->parts[0] = locks->base.prefix;
    key->parts[1] = PAT__LIT("{");
    key->parts[TAG_PART] = pat__copy_and_advance(
        &text, pat__format_int(&digits, pat__key_slot(resource) % FENCE_COUNTERS));
    key->parts[3] = PAT__LIT("}");
    key->parts[4] = resource;
}

static void add_fence_key(pat__op *op, const pat__lease_key *lock) {
    PAT__KEY(op, pat__lease_handle_of(op->handle)->base.name, PAT__LIT(":fence{"),
             lock->parts[TAG_PART], PAT__LIT("}"));
}

pat_locks *pat_locks_new(const pat_locks_options *options, pat_error *err) {
    static const pat__lease_type type = {"resource",   &acquire_lua,   &extend_lua,
                                         &release_lua, build_lock_key, add_fence_key};
    return PAT__OPTIONS_GIVEN(options, err)
               ? pat__lease_handle_new(&type, options->name, "lock", options->lease_ms, 0, err)
               : NULL;
}

void pat_locks_free(pat_locks *locks) {
    pat__handle_release(locks);
}

pat_op pat_lock_acquire(const pat_locks *locks, pat_str resource, int64_t wait_ms, pat_lease *out) {
    static const pat__op_kind kind = PAT__ACQUIRE_KIND("lock_acquire", "locks");
    return pat__lease_acquire(&kind, pat__lease_handle_of(locks), resource, NULL, wait_ms, out);
}

pat_op pat_lock_extend(const pat_locks *locks, pat_str resource, pat_lease *lease) {
    static const pat__op_kind kind = PAT__EXTEND_KIND("lock_extend", "locks");
    return pat__lease_extend(&kind, pat__lease_handle_of(locks), resource, lease);
}

pat_op pat_lock_release(const pat_locks *locks, pat_str resource, const pat_lease *lease,
                        bool *was_held) {
    static const pat__op_kind kind = PAT__RELEASE_KIND("lock_release", "locks");
    return pat__lease_release(&kind, pat__lease_handle_of(locks), resource, lease, was_held);
}
