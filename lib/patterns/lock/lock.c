#include "patterns/lock/lease.h"

#include "core/number.h"
#include "core/shard.h"
#include "core/wire.h"
#include "patterns/lock/acquire.lua.h"
#include "patterns/lock/extend.lua.h"
#include "patterns/lock/release.lua.h"

/* Resources share this many fence counters, so that no key stays behind for each. */
enum { FENCE_COUNTERS = 512, TAG_PART = 2 };

enum { ADOPTED_POLL_MS = 50 };

static void build_lock_key(pat__op *op, pat_str resource, pat__expanded_key *key) {
    pat__digits digits;
    char *text = key->text;
    key->parts[0] = pat__lease_handle_of(op->handle)->base.prefix;
    key->parts[1] = PAT__LIT("{");
    key->parts[TAG_PART] = pat__copy_and_advance(
        &text, pat__format_int(&digits, pat__key_slot(resource) % FENCE_COUNTERS));
    key->parts[3] = PAT__LIT("}");
    key->parts[4] = resource;
    key->count = 5;
}

static void add_counter(pat__op *op, pat_str tag) {
    PAT__KEY(op, pat__lease_handle_of(op->handle)->base.name, PAT__LIT(":fence{"), tag,
             PAT__LIT("}"));
}

static void add_fence_key(pat__op *op, const pat__expanded_key *lock) {
    add_counter(op, lock->parts[TAG_PART]);
}

static void build_adopted_key(pat__op *op, pat_str resource, pat__expanded_key *key) {
    pat__key_template_expand(op, &pat__lease_handle_of(op->handle)->key_template,
                             &(pat__template_values){.subject = resource}, key);
}

/* An adopted lock can be in any slot, so each slot has a counter. */
static void add_adopted_fence_key(pat__op *op, const pat__expanded_key *lock) {
    const pat_str key = pat__op_copy(op, lock->parts, lock->count);
    pat__slot_text text;
    if (pat__op_ok(op))
        add_counter(op, pat__slot_tag(&text, pat__key_slot(key)));
}

#define LOCK_TYPE(adopted)                                                     \
    .kind = "lock", .subject = "resource", .acquire = &acquire_lua[(adopted)], \
    .extend = &extend_lua[(adopted)], .release = &release_lua[(adopted)]

pat_locks *pat_locks_new(const pat_locks_options *options, pat_error *err) {
    static const pat__lease_type own = {LOCK_TYPE(false), .build_key = build_lock_key,
                                        .add_fence_key = add_fence_key};
    static const pat__lease_type adopted = {LOCK_TYPE(true), .poll_ms = ADOPTED_POLL_MS,
                                            .build_key = build_adopted_key,
                                            .add_fence_key = add_adopted_fence_key};
    return PAT__GROWN_OPTIONS_GIVEN(options, err)
               ? pat__lease_handle_new(options->key_template ? &adopted : &own, options, 0, err)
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
