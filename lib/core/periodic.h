/* Handles that keep one key for each subject and period: counters, unique counts and sets. */
#ifndef PAT__PERIODIC_H
#define PAT__PERIODIC_H

#include "core/key_template.h"

/* The first member of such a handle. */
typedef struct {
    pat__handle handle;
    pat__calendar calendar;
    pat__key_template key_template;
} pat__periodic;

/* The options that these handles share. */
typedef struct {
    const char *name, *key_template;
    pat__calendar calendar;
    int64_t keep_periods;
} pat__periodic_options;

/* Like pat__handle_new(), after checking the options. */
void *pat__periodic_new(size_t size, size_t extra, const char *kind, pat__periodic_options options,
                        pat_error *err);

/* The same from a pattern's options, which must have been given. */
#define PAT__PERIODIC_NEW(size, extra, options, kind, err)                                 \
    pat__periodic_new(size, extra, kind,                                                   \
                      (pat__periodic_options){(options)->name,                             \
                                              (options)->key_template,                     \
                                              {(options)->period, (options)->zone,         \
                                               (options)->clock, (options)->pinned_ms, 0}, \
                                              (options)->keep_periods},                    \
                      err)

static inline bool pat__has_template(const pat__periodic *periodic) {
    return periodic->key_template.text.ptr != NULL;
}

/* Begins an operation on subject's last `periods` periods. Returns false if op is NULL or has
 * failed, now or earlier. */
bool pat__periodic_begin(pat__op *op, pat_str subject, int64_t periods, pat__period_time *moment);

/* Adds subject's key of a period to the latest command. */
void pat__periodic_key(pat__op *op, const pat__periodic *periodic, int64_t period, pat_str subject);

/* Returns that key, in the operation's memory. */
pat_str pat__periodic_copy_key(pat__op *op, const pat__periodic *periodic, int64_t period,
                               pat_str subject);

/* Returns a working key in that key's slot, in the operation's memory: the handle's prefix, role
 * and a hash tag. */
pat_str pat__periodic_side_key(pat__op *op, const pat__periodic *periodic, int64_t period,
                               pat_str subject, pat_str role);

/* The pat__expiry() of a key of the chosen period. */
int64_t pat__periodic_expiry(const pat__periodic *periodic, const pat__period_time *moment);

/* Adds such an expiry as the argument of prepare_expiry() in includes/expiry.lua. */
void pat__periodic_arg_expiry(pat__op *op, const pat__periodic *periodic, int64_t expiry);

/* For an error that a call on adopted keys has tolerated: returns whether the server wants them in
 * one slot. Any other error fails the operation. script may be NULL. */
bool pat__is_cross_slot_error(pat__op *op, const redisReply *error, const pat__script *script);

/* Calls command, such as SADD, with members on subject's key of the chosen period, and gives a new
 * key its expiry. The reply is an integer: for SADD, the number of new members. If the caller wants
 * no result, the call may be merged with others, and the integer means nothing. */
void pat__periodic_add(pat__op *op, const char *command, pat_str subject, const pat_str *members,
                       size_t count);

/* Removes subject's key of the chosen period, in the background. The reply is 1 or 0. */
void pat__periodic_delete(pat__op *op, pat_str subject);

#endif
