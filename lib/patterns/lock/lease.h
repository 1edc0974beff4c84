/* What locks and semaphores share. They differ only in their keys and scripts. */
#ifndef PAT__LEASE_H
#define PAT__LEASE_H

#include "core/key_template.h"
#include "core/op.h"
#include "patterns/semaphore.h"

typedef struct pat__lease_handle pat__lease_handle;

/* Locks, adopted locks or semaphores. */
typedef struct {
    const char *kind;    /* Follows the name in the handle's prefix. */
    const char *subject; /* The name of that argument, for error messages. */
    const pat__script *acquire, *extend, *release;
    int64_t poll_ms; /* If not 0, a holder may let go without a message: waiters ask this often. */
    /* It may fail op. */
    void (*build_key)(pat__op *op, pat_str subject, pat__expanded_key *key);
    void (*add_fence_key)(pat__op *op, const pat__expanded_key *key); /* Locks only. */
} pat__lease_type;

/* The handle of locks and of semaphores. */
struct pat__lease_handle {
    pat__handle base;
    const pat__lease_type *type;
    int64_t lease_ms;
    int64_t permits; /* 0 for locks. */
    pat__key_template key_template;
};

static inline const pat__lease_handle *pat__lease_handle_of(const void *locks_or_semaphore) {
    return locks_or_semaphore;
}

/* Takes the name, lease_ms and key_template from options. */
void *pat__lease_handle_new(const pat__lease_type *type, const pat_locks_options *options,
                            int64_t permits, pat_error *err);

/* What tells one family of locks from another: its key template, or else its name. */
static inline pat_str pat__lease_family(const pat__lease_handle *handle) {
    return handle->key_template.text.ptr ? handle->key_template.text : handle->base.name;
}

typedef struct {
    pat__op op;
    pat_str subject;
    char owner[sizeof((pat_lease *)0)->owner];
    int64_t asked_ms;    /* When this attempt began; 0 for the first. */
    bool got_late_grant; /* A grant arrived after its lease had ended. */
} pat__acquire_op;

pat__step_fn pat__step_acquired, pat__step_extended;
void pat__end_acquire(pat__op *op);
void pat__end_extend(pat__op *op);

#define PAT__ACQUIRE_KIND(operation, handle_name)                                          \
    {                                                                                      \
        .name = (operation), .handle = (handle_name), .size = sizeof(pat__acquire_op),     \
        .out_size = sizeof(pat_lease), .step = pat__step_acquired, .end = pat__end_acquire \
    }
#define PAT__EXTEND_KIND(operation, handle_name)                                     \
    {                                                                                \
        .name = (operation), .handle = (handle_name), .out_size = sizeof(pat_lease), \
        .in_place = true, .step = pat__step_extended, .end = pat__end_extend         \
    }
#define PAT__RELEASE_KIND(operation, handle_name)                               \
    {                                                                           \
        .name = (operation), .handle = (handle_name), .out_size = sizeof(bool), \
        .step = pat__step_flag                                                  \
    }

/* The public operations, with the kind that names them. If owner is NULL, a random one is made. */
pat_op pat__lease_acquire(const pat__op_kind *kind, const pat__lease_handle *handle,
                          pat_str subject, const char *owner, int64_t wait_ms, pat_lease *out);
pat_op pat__lease_extend(const pat__op_kind *kind, const pat__lease_handle *handle, pat_str subject,
                         pat_lease *lease);
pat_op pat__lease_release(const pat__op_kind *kind, const pat__lease_handle *handle,
                          pat_str subject, const pat_lease *lease, bool *was_held);

/* Writes a random owner. The buffer must be as large as pat_lease.owner. */
bool pat__new_owner(char *owner, pat_error *err);

/* Sets held and the validity, for a lease of lease_ms that was asked for at asked_ms. */
void pat__lease_begin(pat_lease *lease, int64_t lease_ms, int64_t asked_ms);

/* Brings held and valid_ms up to the present. */
void pat__lease_update_validity(pat_lease *lease);

#endif
