#include "patterns/lock/lease.h"

#include "core/clock.h"
#include "core/lease.h"
#include "core/number.h"
#include "core/token.h"

enum { OWNER_BYTES = 18 };

/* Adopted locks need a name only for their fence counters. */
static const char DEFAULT_NAME[] = "libpatterns";

void *pat__lease_handle_new(const pat__lease_type *type, const pat_locks_options *options,
                            int64_t permits, pat_error *err) {
    static const pat__template_rules rules = {.option = "key_template", .has_subjects = true};
    pat__key_template adopted = {0};
    int64_t lease_ms;
    if (!pat__option_lease(options->lease_ms, &lease_ms, err) ||
        (options->key_template &&
         !pat__key_template_parse(&adopted, options->key_template, &rules, err)))
        return NULL;
    const char *const name = options->key_template && !options->name ? DEFAULT_NAME : options->name;
    pat__lease_handle *const handle =
        pat__handle_new(sizeof *handle, adopted.text.len + 1, name, type->kind, err);
    if (!handle)
        return NULL;
    char *text = pat__handle_extra(handle, sizeof *handle);
    if (options->key_template)
        adopted.text = pat__copy_and_advance(&text, adopted.text);
    handle->type = type;
    handle->lease_ms = lease_ms;
    handle->permits = permits;
    handle->key_template = adopted;
    return handle;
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

void pat__lease_update_validity(pat_lease *lease) {
    lease->valid_ms = pat_lease_left_ms(lease);
    lease->held = lease->valid_ms > 0;
}

void pat__lease_begin(pat_lease *lease, int64_t lease_ms, int64_t asked_ms) {
    lease->valid_until_ms = pat__lease_end_ms(lease_ms, asked_ms);
    lease->held = true;
    pat__lease_update_validity(lease);
}

/* Adds a call of one of the three scripts of the handle's type. Each gives its arguments. */
static void call_as_owner(pat__op *op, const pat__script *script, pat_str subject,
                          const char *owner, int64_t fence) {
    const pat__lease_handle *const handle = op->handle;
    const bool acquires = script == handle->type->acquire;
    const bool is_lock = handle->permits == 0;
    pat__expanded_key key;
    pat__digits digits;
    handle->type->build_key(op, subject, &key);
    if (!pat__op_ok(op))
        return;
    pat__call(op, script);
    if (script != handle->type->release)
        pat__arg_int(op, handle->lease_ms);
    if (acquires)
        pat__arg_int(op, is_lock ? pat__op_wait_left_ms(op) > 0 : handle->permits);
    pat__item(op);
    pat__key_parts(op, key.parts, key.count);
    if (acquires && is_lock)
        handle->type->add_fence_key(op, &key);
    if (is_lock)
        PAT__ARG(op, pat_cstr(owner), PAT__LIT(" "),
                 acquires ? PAT__LIT("") : pat__format_int(&digits, fence));
    else
        pat__arg_text(op, owner);
}

static void try_to_acquire(pat__op *op, const pat__replies *none) {
    pat__acquire_op *const self = (pat__acquire_op *)op;
    (void)none;
    self->asked_ms = op->started_ms ? pat__monotonic_ms() : 0;
    op->step = pat__step_acquired;
    call_as_owner(op, pat__lease_handle_of(op->handle)->type->acquire, self->subject, self->owner,
                  0);
}

static void wait_to_acquire(pat__op *op, int64_t ms) {
    const int64_t poll_ms = pat__lease_handle_of(op->handle)->type->poll_ms;
    pat__op_undone(op); /* The server holds nothing for this owner. */
    op->step = try_to_acquire;
    pat__op_wait(op, poll_ms > 0 ? pat__min(ms, poll_ms) : ms);
}

static void on_late_grant_released(pat__op *op, const pat__replies *replies) {
    (void)replies;
    wait_to_acquire(op, pat__lease_handle_of(op->handle)->lease_ms);
}

void pat__step_acquired(pat__op *op, const pat__replies *replies) {
    pat__acquire_op *const self = (pat__acquire_op *)op;
    const pat__lease_handle *const handle = op->handle;
    pat_lease lease = {0};
    if (!pat__reply_int(replies->at[0], &lease.fence)) {
        pat__op_unexpected(op);
        return;
    }
    if (lease.fence < 0) {
        wait_to_acquire(op, -pat__max(lease.fence, -PAT_MAX_DURATION_MS));
        return;
    }
    lease.fence = pat__or_default(lease.fence, replies->common);
    pat__lease_begin(&lease, handle->lease_ms, pat__or_default(self->asked_ms, op->started_ms));
    if (lease.held) {
        *(pat_lease *)op->out = lease;
    } else if (!self->got_late_grant) {
        /* The lease ended before its reply came, perhaps while connecting. Asking again renews it.
         */
        self->got_late_grant = true;
        try_to_acquire(op, NULL);
    } else {
        op->step = on_late_grant_released;
        call_as_owner(op, handle->type->release, self->subject, self->owner, 0);
    }
}

void pat__end_acquire(pat__op *op) {
    const pat__acquire_op *const self = (pat__acquire_op *)op;
    pat_lease *const lease = op->out;
    if (op->status == PAT_EINDOUBT || (op->status == PAT_OK && lease->held))
        memcpy(lease->owner, self->owner, sizeof lease->owner);
}

static bool set_owner(pat__acquire_op *self, const char *owner) {
    pat_error error;
    if (!owner)
        return pat__new_owner(self->owner, &error) || pat__op_fail_as(&self->op, &error);
    memcpy(self->owner, owner, sizeof self->owner);
    return true;
}

pat_op pat__lease_acquire(const pat__op_kind *kind, const pat__lease_handle *handle,
                          pat_str subject, const char *owner, int64_t wait_ms, pat_lease *out) {
    pat__op *const op = pat__op_new(kind, handle, out);
    pat__acquire_op *const self = (pat__acquire_op *)op;
    if (pat__op_ok(op) && pat__check_subject(op, handle->type->subject, subject) &&
        pat__check_range(op, "wait_ms", wait_ms, 0, PAT_MAX_DURATION_MS) &&
        set_owner(self, owner)) {
        self->subject = pat__op_copy(op, &subject, 1);
        op->max_wait_ms = wait_ms;
        if (wait_ms > 0) {
            pat__expanded_key key;
            handle->type->build_key(op, subject, &key);
            op->channel = pat__op_copy(op, key.parts, key.count);
            pat__op_queue_for(op, op->channel, (uint64_t)handle->permits, try_to_acquire);
        }
        try_to_acquire(op, NULL);
    }
    return pat__op_ready(op);
}

static bool check_lease(pat__op *op, pat_str subject, const pat_lease *lease) {
    return pat__check_subject(op, pat__lease_handle_of(op->handle)->type->subject, subject) &&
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
        pat__lease_begin(lease, pat__lease_handle_of(op->handle)->lease_ms, op->started_ms);
    else
        lease->held = false;
}

void pat__end_extend(pat__op *op) {
    if (op->started_ms != 0)
        pat__lease_update_validity(op->out);
}

pat_op pat__lease_extend(const pat__op_kind *kind, const pat__lease_handle *handle, pat_str subject,
                         pat_lease *lease) {
    pat__op *const op = pat__op_new(kind, handle, lease);
    if (pat__op_ok(op) && check_lease(op, subject, lease))
        call_as_owner(op, handle->type->extend, subject, lease->owner, lease->fence);
    return pat__op_ready(op);
}

pat_op pat__lease_release(const pat__op_kind *kind, const pat__lease_handle *handle,
                          pat_str subject, const pat_lease *lease, bool *was_held) {
    pat__op *const op = pat__op_new(kind, handle, was_held);
    if (pat__op_ok(op) && check_lease(op, subject, lease))
        call_as_owner(op, handle->type->release, subject, lease->owner, lease->fence);
    return pat__op_ready(op);
}
