#include "patterns/lock/lease.h"

#include "core/clock.h"
#include "core/lease.h"
#include "core/number.h"
#include "core/token.h"

enum { OWNER_BYTES = 18 };

void *pat__lessor_new(const pat__lease_recipe *recipe, const char *name, const char *kind,
                      int64_t lease_ms, int64_t permits, pat_error *err) {
    if (!pat__option_lease(lease_ms, &lease_ms, err))
        return NULL;
    pat__lessor *const lessor = pat__handle_new(sizeof *lessor, 0, name, kind, err);
    if (lessor) {
        lessor->recipe = recipe;
        lessor->lease_ms = lease_ms;
        lessor->permits = permits;
    }
    return lessor;
}

bool pat__new_owner(char *owner, pat_error *err) {
    unsigned char bytes[OWNER_BYTES];
    if (!pat__entropy(bytes, sizeof bytes, err))
        return false;
    owner[pat__base64(owner, bytes, sizeof bytes).len] = '\0';
    return true;
}

int64_t pat_lease_left_ms(const pat_lease *lease) {
    return lease && lease->held ? pat__max(0, lease->valid_until_ms - pat__monotonic_ms()) : 0;
}

void pat__lease_age(pat_lease *lease) {
    lease->valid_ms = pat_lease_left_ms(lease);
    lease->held = lease->valid_ms > 0;
}

void pat__lease_begin(pat_lease *lease, int64_t lease_ms, int64_t asked_ms) {
    lease->valid_until_ms = pat__lease_end_ms(lease_ms, asked_ms);
    lease->held = true;
    pat__lease_age(lease);
}

static void call_as_owner(pat__op *op, const pat__script *script, pat_str subject,
                          const char *owner) {
    const pat__lessor *const lessor = op->handle;
    const bool acquires = script == lessor->recipe->acquire;
    pat__lease_key key = {0};
    lessor->recipe->name_key(lessor, subject, &key);
    pat__call(op, script);
    pat__arg_int(op, lessor->lease_ms);
    if (acquires)
        pat__arg_int(op, pat__op_wait_left_ms(op) > 0);
    if (acquires && lessor->permits > 0)
        pat__arg_int(op, lessor->permits);
    pat__item(op);
    pat__key_parts(op, key.parts, PAT__COUNT(key.parts));
    if (acquires && lessor->recipe->add_fence_key)
        lessor->recipe->add_fence_key(op, &key);
    pat__arg_text(op, owner);
}

static void try_to_acquire(pat__op *op, const pat__replies *none) {
    pat__acquire_op *const self = (pat__acquire_op *)op;
    (void)none;
    self->asked_ms = op->started_ms ? pat__monotonic_ms() : 0;
    op->step = pat__step_acquired;
    call_as_owner(op, pat__lessor_of(op->handle)->recipe->acquire, self->subject, self->owner);
}

static void wait_to_acquire(pat__op *op, int64_t ms) {
    pat__op_undone(op); /* The server holds nothing for this owner. */
    op->step = try_to_acquire;
    pat__op_wait(op, ms);
}

static void after_giving_back(pat__op *op, const pat__replies *replies) {
    (void)replies;
    wait_to_acquire(op, pat__lessor_of(op->handle)->lease_ms);
}

void pat__step_acquired(pat__op *op, const pat__replies *replies) {
    pat__acquire_op *const self = (pat__acquire_op *)op;
    const pat__lessor *const lessor = op->handle;
    pat_lease lease = {0};
    if (!pat__reply_int(replies->at[0], &lease.fence)) {
        pat__op_unexpected(op);
        return;
    }
    if (lease.fence < 0) {
        wait_to_acquire(op, -pat__max(lease.fence, -PAT_MAX_DURATION_MS));
        return;
    }
    pat__lease_begin(&lease, lessor->lease_ms, pat__or_default(self->asked_ms, op->started_ms));
    if (lease.held) {
        *(pat_lease *)op->out = lease;
    } else if (!self->late) { /* Connecting may have taken the time. Asking again renews it. */
        self->late = true;
        try_to_acquire(op, NULL);
    } else {
        op->step = after_giving_back;
        call_as_owner(op, lessor->recipe->release, self->subject, self->owner);
    }
}

void pat__end_acquire(pat__op *op) {
    const pat__acquire_op *const self = (pat__acquire_op *)op;
    pat_lease *const lease = op->out;
    if (op->status == PAT_EINDOUBT || (op->status == PAT_OK && lease->held))
        memcpy(lease->owner, self->owner, sizeof lease->owner);
}

static bool name_owner(pat__acquire_op *self, const char *owner) {
    pat_error error;
    if (!owner)
        return pat__new_owner(self->owner, &error) || pat__op_fail_as(&self->op, &error);
    memcpy(self->owner, owner, sizeof self->owner);
    return true;
}

pat_op pat__lease_acquire(const pat__op_kind *kind, const pat__lessor *lessor, pat_str subject,
                          const char *owner, int64_t wait_ms, pat_lease *out) {
    pat__op *const op = pat__op_new(kind, lessor, out);
    pat__acquire_op *const self = (pat__acquire_op *)op;
    if (pat__op_ok(op) && pat__check_subject(op, lessor->recipe->subject, subject) &&
        pat__check_range(op, "wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS) &&
        name_owner(self, owner)) {
        self->subject = pat__op_copy(op, &subject, 1);
        op->max_wait_ms = wait_ms;
        if (wait_ms > 0) {
            pat__lease_key key = {0};
            lessor->recipe->name_key(lessor, subject, &key);
            op->channel = pat__op_copy(op, key.parts, PAT__COUNT(key.parts));
        }
        try_to_acquire(op, NULL);
    }
    return pat__op_ready(op);
}

static bool check_lease(pat__op *op, pat_str subject, const pat_lease *lease) {
    return pat__check_subject(op, pat__lessor_of(op->handle)->recipe->subject, subject) &&
           pat__check_given(op, "lease", lease) &&
           (memchr(lease->owner, '\0', sizeof lease->owner) ||
            pat__op_fail(op, PAT_EINVAL, "lease was not filled in by an acquire"));
}

void pat__step_extended(pat__op *op, const pat__replies *replies) {
    pat_lease *const lease = op->out;
    int64_t held;
    if (!pat__reply_int(replies->at[0], &held))
        pat__op_unexpected(op);
    else if (held)
        pat__lease_begin(lease, pat__lessor_of(op->handle)->lease_ms, op->started_ms);
    else
        lease->held = false;
}

void pat__end_extend(pat__op *op) {
    if (op->started_ms != 0)
        pat__lease_age(op->out);
}

pat_op pat__lease_extend(const pat__op_kind *kind, const pat__lessor *lessor, pat_str subject,
                         pat_lease *lease) {
    pat__op *const op = pat__op_new(kind, lessor, lease);
    if (pat__op_ok(op) && check_lease(op, subject, lease))
        call_as_owner(op, lessor->recipe->extend, subject, lease->owner);
    return pat__op_ready(op);
}

pat_op pat__lease_release(const pat__op_kind *kind, const pat__lessor *lessor, pat_str subject,
                          const pat_lease *lease, bool *was_held) {
    pat__op *const op = pat__op_new(kind, lessor, was_held);
    if (pat__op_ok(op) && check_lease(op, subject, lease))
        call_as_owner(op, lessor->recipe->release, subject, lease->owner);
    return pat__op_ready(op);
}
